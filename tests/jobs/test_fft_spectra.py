"""Power spectra and Poisson's equation against exact answers, and the ready jobs and plots made of them."""

import math

import h5py
import numpy as np
import pytest
from fourier import assert_right, error, noise, shell_of, solve, spectrum
from harness import ROOT, machines, plot, read, write
from matplotlib.image import imread
from pictures import assert_drawn


def table(outcome):
    header, *rows = (outcome.folder / "spectrum.csv").read_text().splitlines()
    return header.split(","), np.array([row.split(",") for row in rows], float).T


@machines(cpu=[1, 3], gpu=[1], nccl=[4])
def test_a_large_mean_costs_no_shell_its_digits(launcher, kind, ranks):
    field = (1e4 + noise([64, 64, 64])).astype(np.float32)
    result = solve(launcher(kind), ranks=ranks, field=field, operation="spectrum").result
    np.testing.assert_allclose(result["power"], spectrum(field, [0, 1, 2], [64, 64, 64])[2], rtol=1e-5)


def test_each_item_of_a_batch_loses_its_own_mean(cpu):
    field = (noise([2, 12, 10, 3]) + 1e4 * noise([2, 1, 1, 3], seed=1)).astype(np.float32)
    solve(cpu, ranks=4, field=field, operation="poisson", axes=[1, 2])
    solve(cpu, field=field + 1j * field[::-1], operation="spectrum", axes=[1, 2])


@machines(cpu=[2], nccl=[2])
def test_ranks_add_up_more_shells_than_one_exchange_holds(launcher, kind, ranks):
    solve(launcher(kind), ranks=ranks, field=noise([3 << 17]), operation="spectrum")


@pytest.mark.sanitize
def test_one_wave_fills_one_shell(cpu):
    x, y = np.indices([20, 18]) / np.reshape([20, 18], (2, 1, 1))
    field = 7 + 3 * np.cos(2 * np.pi * (3 * x + 2 * y) + 1)
    outcome = solve(cpu, ranks=2, field=field, operation="spectrum", box=[4.0, 2.0])
    k, modes, power = (outcome.result[name] for name in ("k", "modes", "power"))
    assert (k[5], modes[0], modes.sum()) == (pytest.approx(2.5 * np.pi), 1, field.size)
    np.testing.assert_allclose(power * modes / 8, 4.5 * (np.arange(len(k)) == 5), rtol=0, atol=1e-13)
    names, columns = table(outcome)
    assert names == ["k", "modes", "power"]
    np.testing.assert_array_equal(columns, [k, modes, power])


@pytest.mark.parametrize("shape", [(6, 4), (15, 22, 33)], ids=str)
def test_a_mode_on_a_border_belongs_to_the_outer_shell(device, shape):
    solve(device, field=noise(shape), operation="spectrum")


def test_a_batch_has_a_column_an_item(cpu):
    outcome = solve(cpu, ranks=3, field=noise([2, 16, 3]), operation="spectrum", axes=[1])
    names, columns = table(outcome)
    assert names == ["k", "modes", *(f"power_{item}" for item in range(6))]
    np.testing.assert_array_equal(columns[2:], outcome.result["power"].reshape(6, 9))


def test_a_table_too_wide_to_open_is_left_out(cpu):
    outcome = cpu(workload="fft", generate="noise", shape="17000,4", axes=1, operation="spectrum")
    assert outcome.result["power"].shape == (17000, 3)
    assert "spectrum.csv" in outcome.lines("warning")[0]
    assert [path.name for path in outcome.folder.iterdir()] == ["result.h5"]


@machines(cpu=[1, 4], gpu=[1], nccl=[3])
def test_sines_get_their_exact_potential(launcher, kind, ranks):
    shape, box = np.array([18, 15, 14]), np.array([2.0, 5.0, 0.7])
    position = np.moveaxis(np.indices(shape), 0, -1) * box / shape
    field, exact = 3.0, 0.0
    for phase, mode in enumerate([(1, 0, 0), (0, 2, 0), (0, 0, 1), (2, -1, 3)]):
        k = 2 * np.pi * np.array(mode) / box
        wave = np.sin(position @ k + phase)
        field, exact = field + wave, exact - wave / (k @ k)
    result = solve(launcher(kind), ranks=ranks, field=field, operation="poisson", box=box).result
    assert error(result["potential"], exact) < 1e-13


@pytest.mark.gpu
def test_more_than_two_to_the_31_values(launcher, tmp_path):
    """A few spikes, some beyond that index. The innermost and outermost shells are summed mode by mode."""
    shape, reach = (2048, 1024, 1026), 24
    spikes = {(0, 1, 0): 1.0, (2047, 1023, 1025): -2.0, (2045, 3, 1020): 3.0, (1100, 500, 7): 1.5}
    with h5py.File(tmp_path / "in.h5", "w") as file:
        file.attrs.update(workload="fft", operation="spectrum", box=1.0)
        field = file.create_dataset("field", shape, "f4", chunks=(1, *shape[1:]))
        for place, height in spikes.items():
            field[place] = height
    result = launcher("gpu")("in.h5").result
    count, heights = math.prod(shape), np.array(list(spikes.values()))
    modes, power = result["modes"], result["power"] * float(count) ** 2
    assert modes.sum() == count > 2**31
    assert power @ modes / count == pytest.approx(heights @ heights, rel=1e-6)
    for corner, whole in ((0, slice(1, reach)), (1, slice(len(modes) - reach // 3, len(modes)))):
        along = [np.fft.fftfreq(n, 1 / n)[corner * n // 2 + np.arange(-reach, reach + 1)] for n in shape]
        mode = np.stack(np.meshgrid(*along, indexing="ij"), -1).reshape(-1, 3)
        amplitude = np.exp(-2j * np.pi * (mode / shape) @ np.transpose(list(spikes))) @ heights
        shell = shell_of(2 * np.pi * np.linalg.norm(mode, axis=1), [1])
        np.testing.assert_array_equal(modes[whole], np.bincount(shell)[whole])
        expected = np.bincount(shell, abs(amplitude) ** 2)[whole] / modes[whole]
        np.testing.assert_allclose(power[whole], expected, rtol=1e-5)


def ready(cpu, name):
    job = read(ROOT / "inputs" / f"{name}.h5")
    outcome = cpu(ROOT / "inputs" / f"{name}.h5")
    assert_right(outcome.result, job["field"], job["@operation"], box=job.get("@box"))
    return job, outcome


def test_the_ready_slits_make_fringes(cpu):
    """Slits 16 samples apart and 4 wide, in 128: a fringe every 8 modes, and the fourth is missing."""
    brightness = abs(ready(cpu, "transform")[1].result["transform"][0]) ** 2
    assert brightness[[8, 16, 24]].min() > 0.05 * brightness[0]
    assert brightness[[4, 12, 20, 28, 32]].max() < 1e-10 * brightness[0]


def test_the_ready_potential_obeys_gauss(cpu):
    """Midway between opposite line charges, each adds 1 / (2 pi r) to the slope. Their images add little."""
    job, outcome = ready(cpu, "poisson")
    side = job["@box"] / len(job["field"])
    row = outcome.result["potential"][64]
    slope = (row[65] - row[63]) / (2 * side)
    assert slope == pytest.approx(2 / (2 * np.pi * 12 * side), rel=0.08)


def test_the_ready_spectrum_is_kolmogorovs_and_can_be_plotted(cpu, tmp_path):
    _, outcome = ready(cpu, "spectrum")
    k, power = outcome.result["k"][4:16], outcome.result["power"][4:16]
    assert np.polyfit(np.log(k), np.log(power), 1)[0] == pytest.approx(-11 / 3, abs=0.1)
    assert_drawn(outcome.folder, "spectrum.png")
    assert plot(outcome.folder / "spectrum.csv", "-o", tmp_path / "table.png", check=True).stderr == ""
    np.testing.assert_array_equal(imread(tmp_path / "table.png"), imread(outcome.folder / "spectrum.png"))


@pytest.mark.parametrize("box", ["3,2", "0.3,0.2", "2.1e-7,1.4e-7", "9.3e21,6.2e21"])
def test_shells_do_not_depend_on_the_unit_of_length(device, tmp_path, box):
    path = write(tmp_path / "in.h5", field=np.tile(np.cos(2 * np.pi * np.arange(32) / 32), (32, 1)))
    result = device(path, workload="fft", operation="spectrum", box=box).result
    assert result["modes"][:6].tolist() == [1, 2, 8, 16, 14, 24]
    assert result["power"].argmax() == 2
