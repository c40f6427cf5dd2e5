"""generate=universe."""

import numpy as np
import pytest
from cosmos import CAMB_TABLE, CRITICAL_DENSITY, HMCODE, TEXTBOOK, growth, lattice, nearest, rate, universe
from harness import assert_same_bits, machines, saved

TABLE = np.column_stack([k := np.geomspace(1e-4, 50, 300), 2e6 * k / (1 + (k / 0.02) ** 2) ** 1.7])


def derivative(modes, *axes):
    """Of the potential of those modes, in a box of 100, with nothing on the Nyquist planes."""
    n = np.fft.fftfreq(len(modes), 1 / len(modes))
    waves = np.array(np.meshgrid(n, n, n, indexing="ij"))
    kept, k = (2 * abs(waves) < len(modes)).all(axis=0) & waves.any(axis=0), waves * 2 * np.pi / 100
    factor = np.prod([1j * k[axis] for axis in axes], axis=0) / -np.where(kept, (k**2).sum(axis=0), np.inf)
    return np.fft.ifftn(modes * factor).real


@machines(cpu=[1, 3], gpu=[1], nccl=[3])
@pytest.mark.parametrize("side", [16, 9])
def test_second_order_theory_of_the_same_random_field(launcher, tmp_path, kind, ranks, side):
    run, shared = launcher(kind), {"input_power": "power.txt", "seed": 7, "box": 100}
    np.savetxt(tmp_path / "power.txt", TABLE)
    field = run(workload="fft", operation="random_field", shape=f"{side},{side},{side}", **shared).result[
        "field"
    ]
    first = np.fft.fftn(field)
    source = sum(
        derivative(first, a, a) * derivative(first, b, b) - derivative(first, a, b) ** 2
        for a, b in ((0, 1), (0, 2), (1, 2))
    )
    pulls = [
        np.column_stack([derivative(m, c).ravel() for c in range(3)]) for m in (first, np.fft.fftn(source))
    ]
    result = run(**universe(side, 100, omega_matter=0.3, time=1) | shared, ranks=ranks).result
    moved = nearest(result["position"] - lattice(side, 100), 100)
    np.testing.assert_allclose(moved, -pulls[0] - 0.432270 * pulls[1], atol=2e-6 * abs(pulls[1]).max())
    # The second order's rate of growth is only known as Bouchet's fit.
    rates = np.linalg.lstsq(np.reshape(pulls, (2, -1)).T, result["velocity"].ravel() / 100, rcond=None)[0]
    assert rates[0] == pytest.approx(-0.512796, rel=2e-6)
    assert rates[1] == pytest.approx(-0.432270 * 2 * 0.3 ** (6 / 11), rel=0.01)


def test_defaults_and_units(cpu):
    result = cpu(**universe(16, 800, fixed_amplitude="true", spectrum_mesh=64)).result
    names = ["time", "omega_matter", "omega_baryon", "hubble", "n_s", "sigma8", "softening"]
    assert [result[f"@{name}"] for name in names] == pytest.approx(
        [0.02, 0.3111, 0.049, 0.6766, 0.9665, 0.8102, 50 / 30]
    )
    assert result["mass"] == pytest.approx(0.3111 * CRITICAL_DENSITY * 50**3)
    moved = nearest(result["position"] - lattice(16, 800), 800)
    slope = np.log(growth(0.0201, 0.3111, 0.6889) / growth(0.0199, 0.3111, 0.6889)) / np.log(201 / 199)
    expected = moved * np.sqrt(0.02) * rate(0.02, 0.3111, 0.6889) * slope
    np.testing.assert_allclose(result["velocity"], expected, atol=2e-3 * abs(expected).max())
    np.testing.assert_allclose(result["power"][3:7], result["linear_power"][3:7], rtol=0.04)


@machines(cpu=[2, 7], standin=[3], gpu=[3], nccl=[4])
def test_the_same_bits_on_any_ranks_and_from_a_saved_input(launcher, kind, ranks):
    run, job = launcher(kind), universe(20, 50, fixed_amplitude="true", precision="f32", seed=3)
    first = run(**job).result
    assert "position" not in saved(run, **job)
    again = run("saved.h5", ranks=ranks)
    assert not again.lines("warning")
    assert_same_bits(again.result, first)


HEADERS = {
    "CAMB": "           k/h              P    ",
    "CLASS": "Matter power spectrum P(k) at redshift z=0\nfor k=1e-4 to 50 h/Mpc,\n"
    "number of wavenumbers equal to 300\n   1:k (h/Mpc)              2:P (Mpc/h)^3",
}


@pytest.mark.parametrize("code", HEADERS)
def test_tables_as_the_codes_write_them(cpu, tmp_path, code):
    np.savetxt(tmp_path / "pk.dat", TABLE, header=HEADERS[code])
    plain, scaled = (cpu(**universe(4, 50, input_power="pk.dat", **more)) for more in ({}, {"sigma8": 0.5}))
    assert not plain.lines("warning")
    np.testing.assert_array_equal(plain.result["input_power"], TABLE)
    np.testing.assert_allclose(
        scaled.result["input_power"][:, 1], TABLE[:, 1] * (0.5 / plain.result["@sigma8"]) ** 2
    )


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ({"count": 100000}, ["cube", "97336", "46^3"]),
        ({"box": 0}, ["needs box"]),
        ({"time": 49}, ["time=0.02"]),
        ({"G": 1}, ["leave G out"]),
        ({"omega_baryon": 0.4}, ["omega_baryon=0.4", "includes it"]),
        ({"input_power": "short.txt"}, ["short.txt", "extend the table"]),
        ({"velocity": "1,0,0"}, ["keep one"]),
    ],
    ids=str,
)
def test_what_a_universe_refuses(cpu, tmp_path, given, words):
    np.savetxt(tmp_path / "short.txt", TABLE[:150])
    cpu(**universe(8, 50) | given).assert_error(*words)


@pytest.mark.peers
@pytest.mark.parametrize("given", [TEXTBOOK, {}, TEXTBOOK | {"omega_baryon": 0.15, "hubble": 0.5}], ids=str)
def test_eisenstein_and_hu_against_colossus(cpu, given):
    result = cpu(**universe(4, 100, **given)).result
    names = {"Om0": "omega_matter", "Ob0": "omega_baryon", "sigma8": "sigma8", "ns": "n_s"}
    settings = {theirs: result[f"@{ours}"] for theirs, ours in names.items()} | {
        "H0": 100 * result["@hubble"]
    }
    peer = pytest.importorskip("colossus.cosmology.cosmology").Cosmology(
        "ours", persistence="", interpolation=False, **settings
    )
    k, power = result["input_power"][128:900].T
    np.testing.assert_allclose(power, peer.matterPowerSpectrum(k, model="eisenstein98"), rtol=1e-3)


@pytest.mark.peers
def test_against_camb(cpu):
    camb = pytest.importorskip("camb")
    settings = {"H0": 70, "ombh2": 0.045 * 0.49, "omch2": 0.255 * 0.49, "mnu": 0, "ns": 0.96, "kmax": 20}
    settings |= {"redshifts": [0], "WantCls": False, "halofit_version": "mead2020"}
    first = camb.get_results(camb.set_params(As=2e-9, **settings)).get_sigma8_0()
    results = camb.get_results(
        camb.set_params(As=2e-9 * (0.8 / first) ** 2, NonLinear="NonLinear_pk", **settings)
    )
    linear, grown = (results.get_matter_power_interpolator(nonlinear=flag) for flag in (False, True))
    np.testing.assert_allclose(HMCODE[:, 1], grown.P(0, HMCODE[:, 0]), rtol=3e-3)
    k, power = cpu(**universe(4, 100, **TEXTBOOK)).result["input_power"][256:768].T
    np.testing.assert_allclose(power, linear.P(0, k), rtol=0.06)
    k, power = np.loadtxt(CAMB_TABLE).T
    np.testing.assert_allclose(power, linear.P(0, k), rtol=3e-3)
    assert cpu(**universe(4, 100, input_power=CAMB_TABLE)).result["@sigma8"] == pytest.approx(0.8, rel=1e-3)
