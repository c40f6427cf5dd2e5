"""Spectra of vectors and of pairs, windows, and random fields."""

import h5py
import numpy as np
import pytest
from fourier import by_shell, energies, error, fluctuation, noise, solve, spectrum, wave_numbers
from harness import machines, write
from pictures import assert_drawn
from scipy import signal
from test_fft_spectra import table

ENERGY = {"workload": "fft", "operation": "energy_spectrum"}
CROSS = {"workload": "fft", "operation": "cross_spectrum"}
RANDOM = {"workload": "fft", "operation": "random_field"}


def taylor_green():
    x, y, z = np.indices([32] * 3) * 2 * np.pi / 32
    return np.array([np.sin(x) * np.cos(y) * np.cos(z), -np.cos(x) * np.sin(y) * np.cos(z), 0 * x])


def assert_is_taylor_greens(result):
    wanted = 0.125 * (np.arange(len(result["k"])) == 2)
    for name, values in {"energy": wanted, "solenoidal": wanted, "compressive": 0}.items():
        np.testing.assert_allclose(result[name], values, rtol=1e-14, atol=1e-28)


@machines(cpu=[1], standin=[3], gpu=[1], nccl=[2])
def test_taylor_and_greens_vortex(launcher, tmp_path, kind, ranks):
    write(tmp_path / "run.h5", **dict(zip("uvw", taylor_green(), strict=True)))
    outcome = launcher(kind)(**ENERGY, field="run.h5:u,v,w", box=2 * np.pi, ranks=ranks)
    assert_is_taylor_greens(outcome.result)
    if kind == "cpu":
        names, columns = table(outcome)
        assert names == ["k", "modes", "energy", "solenoidal", "compressive"]
        np.testing.assert_array_equal(columns, [outcome.result[name] for name in names])
        assert_drawn(outcome.folder, "spectrum.png")


def write_with_dimensions(path, dimensions, falling=""):
    """Two times of the vortex, as [time, z, y, x]."""
    with h5py.File(path, "w") as file:
        for name, values in zip("uvw", taylor_green(), strict=True):
            file[name] = [
                np.ones_like(values),
                np.flip(values.T, [dimensions.index(falling) - 1] if falling else []),
            ]
        for axis, scale in enumerate(dimensions):
            file[scale] = np.arange(file["u"].shape[axis]) * (-1 if scale == falling else 1)
            file[scale].make_scale()
            for name in "uvw":
                file[name].dims[axis].attach_scale(file[scale])


@pytest.mark.sanitize
@pytest.mark.parametrize(
    ("names", "dimensions", "falling"),
    [
        ("w,v,u", ["time", "z", "y", "x"], ""),
        ("u,v,w", ["t", "level", "latitude", "longitude"], "latitude"),
        ("u,v,w", ["Time", "bottom_top", "south_north", "west_east"], ""),
    ],
)
def test_dimensions_tell_where_components_point(cpu, tmp_path, names, dimensions, falling):
    write_with_dimensions(tmp_path / "run.nc", dimensions, falling)
    assert (
        cpu("--save-input", "saved.h5", **ENERGY, field=f"run.nc:{names}", select=1, box=2 * np.pi).code == 0
    )
    assert_is_taylor_greens(cpu("saved.h5").result)


def test_dimensions_that_leave_doubt_are_refused(cpu, tmp_path):
    write_with_dimensions(tmp_path / "run.nc", ["time", "a", "b", "c"])
    job = ENERGY | {"field": "run.nc:u,v,w", "box": 2 * np.pi}
    cpu(**job, select=":,0").assert_error("axis 1 is time")
    cpu(**job, select=1).assert_error("component_axes")
    result = cpu(**job, select=1, component_axes="-1,-2,-3").result
    assert_is_taylor_greens(result)
    assert result["run@select"] == "1"
    write_with_dimensions(tmp_path / "first.nc", ["t", "z", "y", "x"])
    write_with_dimensions(tmp_path / "second.nc", ["t", "x", "y", "z"])
    cpu(**CROSS, field="first.nc:u", second_field="second.nc:u", select=1).assert_error(
        "axis of x", "one order"
    )


@pytest.mark.parametrize(
    ("shape", "box", "last", "window", "ranks"),
    [
        ([3, 8, 6, 10], [1, 2, 3], False, "none", 3),
        ([3, 6, 7, 4], [1, 1, 1], True, "hann", 2),
        ([3, 5, 8, 6], [2, 1], False, "hann", 2),
        ([2, 5, 8, 6], [2, 1], True, "none", 1),
        ([2, 4, 5, 6], [1, 1, 1], False, "none", 1),
        ([3, 70_000], [5], True, "hann", 2),
    ],
)
def test_energy_is_split_by_the_wave_vector(device, tmp_path, shape, box, last, window, ranks):
    field = noise(shape)
    axes = np.arange(len(shape) - len(box), len(shape)) - last
    path = write(
        tmp_path / "in.h5", **ENERGY, field=np.moveaxis(field, 0, -1) if last else field, box=box, axes=axes
    )
    result = device(path, window=window, ranks=ranks).result
    wanted = energies(field, box, window)
    assert error(np.array([result["solenoidal"], result["compressive"]]), wanted) < 1e-13
    assert error(result["energy"], sum(wanted)) < 1e-13
    if window == "none":
        np.testing.assert_allclose(
            result["energy"].sum(-1), (field**2).sum(0).mean(tuple(range(-len(box), 0))) / 2, rtol=1e-13
        )


@pytest.mark.parametrize(("kinds", "ranks"), [(("f8", "f8"), 3), (("c16", "f4"), 1)])
def test_a_cross_spectrum_sums_to_the_covariance(device, tmp_path, kinds, ranks):
    first, box = noise([10, 9, 8], kinds[0]), [2, 3, 2.5]
    second = (np.roll(first, 1, 0).real + first.real + noise(first.shape, seed=1)).astype(kinds[1])
    outcome = device(
        write(tmp_path / "in.h5", **CROSS, field=first, second_field=second, box=box), ranks=ranks
    )
    result = outcome.result
    x, y = (fluctuation(field, [0, 1, 2])[0] for field in (first, second))
    sums = [by_shell(one * other.conj(), box) for one, other in [(x, y), (x, x), (y, y)]]
    assert error(result["power"] * result["modes"] / 15, sums[0]) < 1e-13
    assert (
        abs(result["power"] @ result["modes"] / 15 - np.cov(first.ravel(), second.ravel(), bias=True)[0, 1])
        < 1e-13
    )
    assert (
        error(result["coherence"], abs(sums[0]) ** 2 / np.maximum((sums[1] * sums[2]).real, 1e-300)) < 1e-13
    )
    assert table(outcome)[0][:5] == ["k", "modes", "power_real", "power_imag", "coherence"]
    if ranks > 1:
        assert_drawn(outcome.folder, "spectrum.png")


@pytest.mark.sanitize
def test_a_window_is_normalised_as_in_scipy(device, tmp_path):
    x = noise([3, 500]) + np.linspace(0, 9, 500)
    y, spacing = np.roll(x, 3, 1) + noise(x.shape, seed=1), 0.1
    job = {"field": x, "axes": [1], "box": 500 * spacing, "window": "hann"}
    options = {"fs": 1 / spacing, "window": "hann", "return_onesided": False}
    power = solve(device, operation="spectrum", **job).result["power"]
    assert error(power, signal.periodogram(x, **options)[1][:, :251]) < 1e-13
    result = device(write(tmp_path / "in.h5", **CROSS, second_field=y, **job)).result
    assert (
        error(
            result["power"] + 1j * result["quadrature"], signal.csd(y, x, nperseg=500, **options)[1][:, :251]
        )
        < 1e-13
    )


def power_at(k):
    return 7 * np.where(k < 2, k, 2 * (np.maximum(k, 2) / 2) ** -2.5)


@pytest.fixture
def power(tmp_path):
    k = np.r_[0, 2 * 1.3 ** np.arange(-9, 50)]
    np.savetxt(
        tmp_path / "power.csv", np.c_[power_at(k), k, 0 * k], delimiter=",", header="P,k,other", comments=""
    )
    return RANDOM | {"input_power": "power.csv"}


@pytest.mark.parametrize(
    ("shape", "box", "ranks"), [([12, 9, 16], [20, 9, 5], 4), ([7, 10], [3, 30], 1), ([70_000], [900], 2)]
)
def test_fixed_amplitudes_give_each_mode_its_power(device, power, shape, box, ranks):
    sizes = {"shape": ",".join(map(str, shape)), "box": ",".join(map(str, box))}
    field = device(**power, **sizes, fixed_amplitude=True, ranks=ranks).result["field"]
    measured = np.prod(box) * abs(np.fft.fftn(field, norm="forward")) ** 2
    np.testing.assert_allclose(measured, power_at(wave_numbers(shape, box)), rtol=1e-9, atol=1e-20)


def test_a_random_field_has_its_spectrum_within_sampling_error(device, power):
    outcome = device(**power, shape="48,48,48", box=30, seed=2, precision="f32")
    field, box = outcome.result["field"], [30] * 3
    wanted = power_at(wave_numbers(field.shape, box))
    _, modes, measured = spectrum(field, [0, 1, 2], box)
    mean, spread = (by_shell(wanted**n, box)[1:] * field.size**2 for n in (1, 2))
    misses = (measured[1:] * modes[1:] - mean) / np.sqrt(2 * spread)
    assert abs(misses).max() < 4
    assert 0.6 < misses.std() < 1.4
    white = (np.fft.fftn(field, norm="forward") * np.sqrt(30**3 / np.maximum(wanted, 1e-9))).ravel()[1:]
    assert [
        np.mean(abs(white) ** 2),
        np.mean(abs(white) ** 4) / 2,
        abs(np.mean(white**2)) + 1,
    ] == pytest.approx([1, 1, 1], abs=0.03)
    assert error(device(outcome.folder / "result.h5", operation="spectrum").result["power"], measured) < 1e-6
    assert_drawn(outcome.folder, "field.png")


@pytest.mark.sanitize
def test_a_finer_grid_keeps_the_large_scales(device, power):
    coarse = device(**power, shape="8,8,8", box=9, seed=4).result["field"]
    batch = device(**power, shape="15,16,32,2", axes="0,1,2", box=9, seed=4, precision="f32", ranks=2).result[
        "field"
    ]
    shared = np.ix_(*[np.arange(-3, 4)] * 3)
    wanted, found, other = (
        np.fft.fftn(field, norm="forward")[shared] for field in (coarse, batch[..., 0], batch[..., 1])
    )
    assert error(found, wanted) < 1e-5
    assert error(other, wanted) > 1
