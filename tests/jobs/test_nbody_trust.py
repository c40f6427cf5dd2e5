"""Gravity is right by default, or it stops: the integrator, the energy's error, and f32's limits."""

import shutil

import h5py
import numpy as np
import pytest
from gravity import cloud, direct_sum, errors
from harness import ROOT, assert_same_bits, public, read, write

# Its energy's error passes 1e-2 in the collapse.
ROUGH = {"workload": "nbody", "generate": "sphere", "count": 100, "softening": 0.02, "dt": 0.02, "steps": 90}


def inner_energy(state, rows=np.s_[:]):
    """Of some bodies alone, about their centre of mass."""
    x, v, m = (state[name][rows] for name in ("position", "velocity", "mass"))
    potential = direct_sum(x, m, state.get("@softening", 0))[1]
    return float(m @ (((v - m @ v / m.sum()) ** 2).sum(1) + potential) / 2)


def test_a_cold_collapse_keeps_its_energy(cpu):
    outcome = cpu(workload="nbody", generate="sphere", count=500, dt=0.01, t_end=3)
    result = outcome.result
    assert "integrator=hermite" in outcome.err
    assert (result["@integrator"], result["@energy_tolerance"]) == ("hermite", 1e-3)
    assert inner_energy(result) == pytest.approx(result["series/energy"][0], rel=1e-4)
    assert f"energy's relative error is {result['run@energy_error']:.2g}" in outcome.err


def test_a_cluster_in_orbit_stays_bound(cpu, tmp_path):
    rows = np.loadtxt(public("nbabel_input1k"))[:, 1:] + [0, 100, 0, 0, 0, 10, 0]
    np.savetxt(tmp_path / "orbit.txt", [*rows, [1e4, 0, 0, 0, 0, 0, 0]])
    result = cpu(workload="nbody", bodies="orbit.txt", dt=0.05, t_end=2).result
    assert inner_energy(result, slice(-1)) == pytest.approx(-0.25, abs=0.02)


def test_an_eccentric_tracer_keeps_its_orbit(device, tmp_path):
    (tmp_path / "comet.txt").write_text("1 0 0 0 0 0 0\n0 1.99 0 0 0 0.0708881 0\n")
    result = device(workload="nbody", bodies="comet.txt", dt=0.01, t_end=20).result
    x, v = result["position"][1], result["velocity"][1]
    assert v @ v / 2 - 1 / np.linalg.norm(x) == pytest.approx(-0.5, abs=1e-4)
    assert result["run@energy_error"] == 0


def test_auto_chooses_once_there_are_steps(cpu, tmp_path):
    path = write(tmp_path / "in.h5", **cloud(40), dt=1e-3)
    for change in ({"softening": 0.1}, {"method": "tree"}):
        outcome = cpu(path, steps=1, **change)
        assert "leapfrog" in outcome.err
        assert (outcome.result["@integrator"], outcome.result["@energy_tolerance"]) == ("leapfrog", 1e-2)
    assert cpu(outcome.folder / "result.h5", method="direct", steps=2).result["@integrator"] == "leapfrog"
    forces = cpu(path, "-o", "run").result
    assert (forces["@integrator"], "jerk" in forces) == ("auto", False)
    assert cpu("run/result.h5", steps=1).result["@integrator"] == "hermite"
    assert cpu(path, "-o", "run", "--resume", steps=1).result["@integrator"] == "hermite"
    cpu(path, "-o", "run", "--resume", steps=2, integrator="leapfrog").assert_error(
        "different job", "integrator"
    )


def test_a_checkpoint_keeps_its_integrator(cpu, tmp_path):
    path = write(tmp_path / "in.h5", **cloud(20), dt=1e-3, steps=5)
    assert cpu(path, "-o", "run", "--max-walltime", "0s", integrator="leapfrog").code == 75
    assert_same_bits(cpu(path, "-o", "run", "--resume").result, cpu(path, integrator="leapfrog").result)


@pytest.mark.sanitize
def test_a_ruined_run_stops_and_can_go_on(run, tmp_path):
    job = ROUGH | {"snapshot_every": 10}
    for _ in range(2):
        run("-o", "run", "--resume", ranks=2, **job).assert_error(
            "energy_tolerance=0.01", "dt below 0.02", code=1
        )
        assert not (tmp_path / "run/result.h5").exists()
    step = read(tmp_path / "run/checkpoint.h5")["@step"]
    assert 0 < step < 90
    assert len(list(tmp_path.glob("run/snapshot_*.h5"))) == step // 10 + 1
    outcome = run("-o", "run", "--resume", ranks=3, energy_tolerance=9, **job)
    assert f"Resuming from step {step}" in outcome.err
    whole = run(energy_tolerance=9, **job)
    assert_same_bits(outcome.result, whole.result)
    assert outcome.result["run@energy_error"] == whole.result["run@energy_error"] > 1e-2


def test_the_last_step_is_judged_too(cpu):
    cpu("-o", "run", series_every=0, **ROUGH).assert_error("at time 1.8", code=1)
    assert cpu("-o", "run", "--resume", series_every=0, energy_tolerance="inf", **ROUGH).result["@step"] == 90


def test_higher_orders_are_held_to_less(cpu):
    job = ROUGH | {"integrator": "hermite", "eta": 1, "dt": 0.5, "steps": 6}
    cpu(**job).assert_error("energy_tolerance=0.001", "eta below 1", code=1)


@pytest.mark.parametrize("method", ["tree", "direct"])
def test_an_energy_that_is_not_finite_is_an_error(device, method):
    device(**ROUGH | {"steps": 1}, method=method, G=1e200, energy_tolerance="inf").assert_error(
        "not finite", code=1
    )


def test_the_error_counts_from_the_first_leg_in_any_frame(device, tmp_path):
    assert device("--save-input", "in.h5", **ROUGH, energy_tolerance=9).code == 0
    start, whole = read(tmp_path / "in.h5"), device("in.h5").result
    error = abs(inner_energy(whole) / inner_energy(start) - 1)
    assert whole["run@energy_error"] == pytest.approx(error, rel=1e-9)
    leg = device("in.h5", steps=30)
    device(leg.folder / "result.h5", "-o", "legs", steps=60)
    assert device("legs/result.h5", steps=90).result["run@energy_error"] == whole["run@energy_error"]
    with h5py.File(tmp_path / "in.h5", "a") as file:
        file["velocity"][:, 0] += 30
    moving = device("in.h5").result
    assert moving["run@energy_error"] == pytest.approx(
        abs(inner_energy(moving) / inner_energy(start) - 1), rel=1e-9
    )
    assert moving["run@energy_error"] > 1e-2


def test_a_change_renews_the_first_energy(cpu, tmp_path):
    path = cpu(**ROUGH, energy_tolerance=9).folder / "result.h5"
    for same in ({}, {"dt": 0.001}, {"precision": "f32"}):
        assert cpu(path, ranks=2, **same).result["run@energy_error"] == pytest.approx(
            read(path)["run@energy_error"], rel=1e-3
        )
    for change in ({"softening": 0.1}, {"G": 2}, {"method": "tree"}, {"mass": 0.02}):
        assert cpu(path, **change).result["run@energy_error"] == 0
    for name in ("position", "velocity"):
        with h5py.File(shutil.copy(path, tmp_path / "edited.h5"), "a") as file:
            file[name][7, 1] *= -1
        assert cpu("edited.h5").result["run@energy_error"] == 0


def test_a_first_releases_checkpoint_keeps_leapfrog(cpu):
    old = ROOT / "tests/fixtures/format_1/leapfrog/checkpoint.h5"
    assert cpu(old, softening=0, dt=1e-4).result["@integrator"] == "leapfrog"


def clumps(count, apart, seed=1):
    job = cloud(count, seed) | {"softening": 0.01}
    job["position"][count // 2 :, 0] += apart
    return job


@pytest.mark.parametrize("method", [{}, {"method": "tree", "theta": 0}], ids=["direct", "tree"])
def test_f32_is_right_or_refuses(device, tmp_path, method):
    refused = []
    for seed, apart in enumerate([30, 300, 600, 1200, 2500, 1e5, 1e9]):
        job = clumps(600, apart, seed)
        outcome = device(write(tmp_path / "in.h5", **job), precision="f32", ranks=1 + seed % 3, **method)
        refused.append(outcome.code != 0)
        if refused[-1]:
            outcome.assert_error("precision=f64")
        else:
            assert (
                errors(
                    outcome.result["acceleration"], direct_sum(job["position"], job["mass"], 0.01)[0]
                ).max()
                < 1e-3
            )
    assert (refused[0], *refused[-2:]) == (False, True, True)


@pytest.mark.sanitize
@pytest.mark.parametrize("mass", [1e-9, 0])
def test_f32_finds_one_moon_among_thousands(device, tmp_path, mass):
    job = cloud(5000)
    job["position"][[1234, 4321]] = [[3, 3, 3], [3, 3, 3.00001]]
    job["mass"][4321] = mass
    path = write(tmp_path / "in.h5", **job)
    device(path, precision="f32", ranks=2).assert_error("precision=f64")


def test_hermite_in_f32_keeps_far_clumps(device, tmp_path):
    job = clumps(200, 1e5)
    result = device(write(tmp_path / "in.h5", **job), precision="f32", integrator="hermite").result
    assert errors(result["acceleration"], direct_sum(job["position"], job["mass"], 0.01)[0]).max() < 1e-5


def test_f32_stops_when_clumps_have_drifted_apart(device, tmp_path):
    job = clumps(100, 10) | {"softening": 0.1, "dt": 0.01, "steps": 2000}
    job["velocity"][50:, 0] += 1e4
    outcome = device(write(tmp_path / "in.h5", **job), "-o", "run", precision="f32")
    outcome.assert_error("precision=f64", code=1)
    assert read(tmp_path / "run/checkpoint.h5")["@step"] < 300


def test_the_tree_refuses_a_body_whose_force_would_underflow(device, tmp_path):
    job = cloud(300)
    job["position"][7] = 1e16
    device(write(tmp_path / "in.h5", **job), method="tree", precision="f32").assert_error("precision=f64")


@pytest.mark.parametrize(
    ("mass", "change"), [(0, {"softening": 1e-4}), (0, {"method": "tree"}), (1e-12, {"softening": 1e-4})]
)
def test_leapfrog_stops_for_a_light_body_that_it_cannot_follow(device, tmp_path, mass, change):
    (tmp_path / "comet.txt").write_text(
        f"1 0 0 0 0 0 0\n{mass} 1.99 0 0 0 0.0708881 0\n1e-2 90 0 0 0 0.1 0\n"
    )
    job = {"workload": "nbody", "bodies": "comet.txt", "dt": 0.01, **change}
    assert device(**job, t_end=3).code == 0
    for _ in range(2):
        device("-o", "run", "--resume", ranks=2, **job, t_end=20).assert_error("row 1", "dt below", code=1)


def test_the_first_tracer_on_a_body_is_named(device, tmp_path):
    path = write(tmp_path / "in.h5", workload="nbody", position=np.eye(3)[[0, 1, 2, 1]], mass=[1, 1, 1, 0])
    device(path).assert_error("bodies 1 and 3", "same place")
