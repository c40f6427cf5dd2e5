"""Comoving runs, and snapshots at given times."""

import numpy as np
import pytest
from cosmos import CAMB_TABLE, CRITICAL_DENSITY, HMCODE, TEXTBOOK, growth, lattice, nearest, rate, universe
from gravity import cloud
from harness import assert_same_bits, machines, read, write
from scipy.integrate import quad


def rms(values):
    return np.sqrt(np.mean(values**2))


def sized(device, on_cpu, on_gpu):
    return on_cpu if device.backend == "cpu" else on_gpu


def test_zeldovichs_pancake(device, tmp_path):
    side, box, crossing = sized(device, 16, 64), 64.0, 0.8
    q, k = lattice(side, box), 2 * np.pi / box

    def state(a):
        wave = -np.sin(k * q[:, :1]) / k * [1, 0, 0] / crossing
        return a * wave, 100 * wave

    moved, velocity = state(0.02 * crossing)
    path = write(tmp_path / "in.h5", workload="nbody", position=q + moved, velocity=velocity, box=box)
    result = device(path, omega_matter=1, time=0.02 * crossing, t_end=0.5 * crossing, precision="f32").result
    moved, velocity = state(0.5 * crossing)
    # A lattice's own error goes as the square of its spacing.
    coarser = (64 / side) ** 2
    assert result["mass"].sum() == pytest.approx(CRITICAL_DENSITY * box**3)
    assert rms(nearest(result["position"] - q, box) - moved) < 2e-3 * coarser * rms(moved)
    assert rms(result["velocity"] - velocity) < 3e-3 * coarser * rms(velocity)


def test_the_lowest_modes_follow_the_growing_mode(device):
    side, factors = sized(device, 32, 128), {0.02: 0.02567448, 0.25: 0.31884040, 0.5: 0.61180575, 1: 1}
    job = universe(side, 1000, **TEXTBOOK | {"sigma8": 0.01}, precision="f32", spectrum_mesh=side)
    outcome = device(
        **job, t_end=1, snapshot_times="0.02,0.25,0.5,1", dt=sized(device, 0.06, np.log(50) / 128)
    )
    states = [read(outcome.folder / f"snapshot_{number:04}.h5") for number in range(4)]
    for state, (scale, factor) in zip(states, factors.items(), strict=True):
        assert state["@time"] == scale
        assert state["linear_power"][1] / states[3]["linear_power"][1] == pytest.approx(factor**2, rel=1e-6)
        grown = state["power"][1] / states[0]["power"][1] * (factors[0.02] / factor) ** 2
        assert grown == pytest.approx(1, abs=sized(device, 0.02, 3e-3))


@pytest.mark.parametrize("side", [10, 15])
def test_a_lattice_does_not_beat_against_the_mesh(device, side):
    job = universe(side, 1000, sigma8=0.01, fixed_amplitude="true", spectrum_mesh=2 * side, precision="f32")
    first, last = device(**job).result, device(**job, t_end=0.1, dt=0.1).result
    grown = last["power"][1:5] / first["power"][1:5] * first["linear_power"][1] / last["linear_power"][1]
    assert grown == pytest.approx(0.9, abs=0.15)


@pytest.mark.parametrize("integrator", ["leapfrog", "block_leapfrog"])
@pytest.mark.parametrize(("matter", "vacuum"), [(0.3, 0.7), (0.2, 0), (1.5, 0.4)])
def test_a_lone_body_coasts(device, tmp_path, integrator, matter, vacuum):
    path = write(
        tmp_path / "in.h5", workload="nbody", position=[[1.0, 2, 3]], velocity=[[500.0, 0, 0]], box=10
    )
    job = {"omega_matter": matter, "omega_lambda": vacuum, "integrator": integrator, "method": "direct"}
    result = device(path, time=0.1, t_end=0.9, dt=0.25, **job).result
    momentum = 500 * 0.1**1.5
    path = momentum * quad(lambda a: 1 / (a**3 * rate(a, matter, vacuum)), 0.1, 0.9)[0]
    assert result["position"][0] == pytest.approx([1 + path, 2, 3], rel=1e-9)
    assert result["velocity"][0, 0] == pytest.approx(momentum / 0.9**1.5, rel=1e-9)
    assert result["series/kinetic"][-1] == pytest.approx(result["mass"][0] * (momentum / 0.9) ** 2 / 2)


def test_growth_in_a_curved_universe(cpu):
    result = cpu(**universe(4, 100, omega_matter=0.2, omega_lambda=0.3, time=0.4, spectrum_mesh=8)).result
    today = np.exp(np.interp(np.log(result["k"][1]), *np.log(result["input_power"].T)))
    assert result["linear_power"][1] / today == pytest.approx(growth(0.4, 0.2, 0.3) ** 2, rel=1e-7)


SMALL = universe(12, 10, dt=0.2, linking_length=0.2, min_members=8, spectrum_mesh=20, frame_every=10)
SMALL |= {
    "frame_width": 60,
    "frame_height": 60,
    "snapshot_times": "0.1,0.33,0.5",
    "physical_softening_after": 0.4,
}


@machines(cpu=[5], standin=[3], gpu=[3], nccl=[4])
@pytest.mark.parametrize(
    "more",
    [{"precision": "f32", "eta": 0.2, "softening": 0.1}, {"integrator": "leapfrog", "softening": 0.3}],
    ids=str,
)
def test_the_same_bits_on_any_ranks_and_after_a_restart(launcher, kind, ranks, more):
    run = launcher(kind)
    whole, early = run(**SMALL, **more, t_end=0.7), run(**SMALL, **more, t_end=0.33, ranks=ranks)
    rest = run(early.folder / "result.h5", t_end=0.7, ranks=2)
    assert not rest.lines("warning")
    assert len(whole.result["halos/count"]) > 2
    assert_same_bits(rest.result, whole.result, ignore=("run@", "series"))
    assert rest.result["run@energy_error"] == whole.result["run@energy_error"] < 0.03
    assert_same_bits(*(read(side.folder / "snapshot_0002.h5") for side in (rest, whole)))
    assert (rest.folder / "frame_0002.png").read_bytes() == (whole.folder / "frame_0002.png").read_bytes()
    resumed = run("--resume", "-o", early.folder, **SMALL, **more, t_end=0.7)
    assert_same_bits(resumed.result, whole.result)
    assert (resumed.folder / "snapshots.xdmf").read_text() == (whole.folder / "snapshots.xdmf").read_text()


def test_a_run_goes_back_to_its_start(device):
    start = device(**universe(8, 200, integrator="leapfrog", dt=0.1))
    there = device(start.folder / "result.h5", steps=10)
    back = device(there.folder / "result.h5", t_end=0.02, backwards="true").result
    assert abs(nearest(back["position"] - start.result["position"], 200)).max() < 1e-9


def test_the_guard_follows_layzer_and_irvine(cpu):
    job = universe(12, 10, t_end=1, precision="f32")
    assert cpu(**job).result["series/energy_error"].max() < 5e-3
    cpu(**job, integrator="leapfrog", softening=1e-3, dt=0.3).assert_error("energy's error", code=1)


@pytest.mark.parametrize("integrator", ["leapfrog", "hermite", "ias15"])
def test_snapshots_come_at_their_times(cpu, tmp_path, integrator):
    path = write(tmp_path / "in.h5", **cloud(20), softening=0.1, dt=0.01, integrator=integrator, t_end=0.055)
    outcome = cpu(path, snapshot_times="0,0.013,0.017,0.03,0.055,0.07")
    states = [read(name) for name in sorted(outcome.folder.glob("snapshot_*.h5"))]
    assert [(state["@time"], state["@step"]) for state in states] == [
        (0, 0),
        (0.013, 2),
        (0.017, 3),
        (0.03, 5),
        (0.055, 8),
    ]
    assert "snapshot_times has 0.07" in outcome.lines("warning")[0]
    np.testing.assert_allclose(outcome.result["position"], cpu(path).result["position"], atol=1e-4)
    assert_same_bits(
        cpu(outcome.folder / "snapshot_0001.h5").result, outcome.result, ignore=("run@", "series")
    )


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ({"box": 0}, ["needs a periodic box"]),
        ({"time": 0}, ["time=0", "scale factor"]),
        ({"t_end": 0}, ["t_end=0", "scale factor"]),
        ({"mass": 1}, ["density of", "omega_matter is 0.3", "give G"]),
        ({"omega_lambda": 3}, ["does not expand"]),
        ({"comoving": "false"}, ["comoving=false", "keep one"]),
        ({"snapshot_times": "1,0.5"}, ["must rise", "not redshifts"]),
        ({"snapshot_times": "0.5", "snapshot_every": 2}, ["keep one"]),
    ],
    ids=str,
)
def test_what_a_comoving_run_refuses(cpu, tmp_path, given, words):
    path = write(tmp_path / "in.h5", workload="nbody", position=lattice(2, 10), box=10, time=0.1, t_end=1)
    cpu(path, omega_matter=0.3, **given).assert_error(*words)


@pytest.mark.gpu
def test_a_universe_has_the_known_halos_and_spectrum(launcher):
    """The counts are Watson's fit. Single shells scatter by several percent, so four bands are compared."""
    job = universe(256, 250, **TEXTBOOK, fixed_amplitude="true", linking_length=0.2, spectrum_mesh=512)
    result = launcher("gpu")(**job, t_end=1, precision="f32", input_power=CAMB_TABLE).result
    masses = 1e10 * result["halos/mass"] * (1 - result["halos/count"] ** -0.6)
    k, shown = result["k"], (result["k"] > 0.2) & (result["k"] < 1)
    ratio = result["power"][shown] / np.exp(np.interp(np.log(k[shown]), *np.log(HMCODE.T)))
    for least, expected in ((1e13, 6850), (1e14, 450)):
        assert abs((masses > least).sum() - expected) < 0.1 * expected + np.sqrt(expected)
    assert abs(ratio.reshape(4, -1).mean(axis=1) - 1).max() < 0.05
