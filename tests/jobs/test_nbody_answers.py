"""Gravity against known answers."""

import numpy as np
import pytest
from gravity import cloud, direct_sum, errors
from harness import ROOT, assert_same_bits, public, read, write

PRECISIONS = [("f64", 1e-12), ("f32", 1e-5)]


def collapse_arrays():
    path = public("collapse_t0.h5")
    names = {"position": "pos", "velocity": "vel", "mass": "mass", "id": "ID"}
    arrays = {ours: f"{path}:/particle/{theirs}" for ours, theirs in names.items()}
    return {"workload": "nbody", "softening": 1 / 64, **arrays}


@pytest.mark.parametrize(("precision", "tolerance"), PRECISIONS)
def test_forces_of_the_public_collapse(everywhere, precision, tolerance):
    result = everywhere(**collapse_arrays(), precision=precision).result
    known = read(public("collapse_t0.h5"))
    assert errors(result["acceleration"], known["particle/acc"]).max() < tolerance
    np.testing.assert_allclose(result["potential"], known["particle/pot"][:, 0], rtol=tolerance)
    np.testing.assert_allclose(result["series/kinetic"], [0.123663265114939], rtol=1e-13)
    np.testing.assert_allclose(result["series/potential"], [-0.5981076701107717], rtol=tolerance)


def test_the_public_collapse_reaches_its_later_snapshot(everywhere):
    result = everywhere(**collapse_arrays(), dt=1 / 512, t_end=0.625).result
    later = read(public("collapse_t0.625.h5"))
    ours, theirs = np.argsort(result["id"]), np.argsort(later["particle/ID"].ravel())
    assert result["@step"] == 320
    assert abs(result["position"][ours] - later["particle/pos"][theirs]).max() < 1e-5
    assert abs(result["velocity"][ours] - later["particle/vel"][theirs]).max() < 3e-5


def test_figure_eight_closes_at_second_order(run):
    path = ROOT / "inputs" / "figure_eight.h5"
    misses = []
    for steps, ranks in ((1000, 2), (2000, 1)):
        result = run(path, dt=6.32591398 / steps, steps=steps, integrator="leapfrog", ranks=ranks).result
        misses.append(abs(result["position"] - read(path)["position"]).max())
        assert result["series/energy"][0] == pytest.approx(-1.28714199177, abs=1e-10)
    assert misses[0] < 6.5e-5
    assert misses[1] < 1.7e-5
    assert misses[0] / misses[1] == pytest.approx(4, abs=0.1)


def test_circular_binary_with_an_empty_rank(run, tmp_path):
    position, velocity = [[0.5, 0, 0], [-0.5, 0, 0]], [[0, 0.5, 0], [0, -0.5, 0]]
    path = write(tmp_path / "binary.h5", workload="nbody", position=position, velocity=velocity, mass=0.5)
    outcome = run(path, dt=2 * np.pi / 400, steps=400, integrator="leapfrog", ranks=3)
    result = outcome.result
    assert ", 0 bodies" in outcome.err
    assert result["series/energy"][0] == pytest.approx(-0.125, rel=1e-15)
    np.testing.assert_allclose(result["series/energy"], -0.125, rtol=1e-7)
    np.testing.assert_allclose(result["series/angular_momentum"][:, 2], 0.25, rtol=1e-13)
    # Leapfrog lags by dt² / 3 of the angle.
    np.testing.assert_allclose(result["position"], position, atol=3e-4)


def test_three_in_a_line(everywhere, tmp_path):
    path = write(tmp_path / "line.h5", workload="nbody", position=[[0, 0, 0], [1, 0, 0], [10, 0, 0]], mass=1)
    expected = [[1.01, 0, 0], [1 / 81 - 1, 0, 0], [-1 / 81 - 0.01, 0, 0]]
    np.testing.assert_allclose(everywhere(path).result["acceleration"], expected, rtol=1e-14)


def test_two_at_one_place(everywhere, tmp_path):
    path = write(tmp_path / "twins.h5", workload="nbody", position=np.ones((2, 3)), mass=1, id=[70, 80])
    everywhere(path).assert_error("twins.h5", "bodies 70 and 80", "rows 0 and 1", "same place", "softening")
    assert not list(tmp_path.glob("*.out*"))
    result = everywhere(path, softening=0.1).result
    assert not result["acceleration"].any()
    assert result["series/potential"] == pytest.approx([-10], rel=1e-14)


def test_solar_system_in_si_units(everywhere, tmp_path):
    earth = np.array([1.2e11, -8.9e10, 3e6])
    position = np.array([[4e8, 2e8, -1e7], earth, earth + [2.1e8, 3.2e8, 3e7], earth + [-4e6, 5e6, 2.5e6]])
    mass = [1.989e30, 5.972e24, 7.348e22, 1e3]
    path = write(tmp_path / "si.h5", workload="nbody", position=position, mass=mass, G=6.674e-11)
    expected, potential = direct_sum(position, mass, constant=6.674e-11)
    double, single = (everywhere(path, precision=precision).result for precision in ("f64", "f32"))
    assert errors(double["acceleration"], expected).max() < 1e-12
    np.testing.assert_allclose(double["potential"], potential.astype(float), rtol=1e-12)
    assert np.isfinite(single["acceleration"]).all()
    assert errors(single["acceleration"], expected)[:2].max() < 1e-5


def test_a_moved_cluster_keeps_its_accuracy_in_f32(everywhere, tmp_path):
    job = cloud(700)
    job["position"] += 1e6
    result = everywhere(write(tmp_path / "far.h5", **job), softening=0.05, precision="f32").result
    assert errors(result["acceleration"], direct_sum(job["position"], job["mass"], 0.05)[0]).max() < 1e-5


@pytest.mark.sanitize
def test_steps_and_series_match_a_plain_leapfrog(run, tmp_path):
    job = cloud(301, tracers=0.4)
    result = run(write(tmp_path / "in.h5", **job), G=2, softening=0.1, dt=0.01, steps=5, ranks=3).result
    x, v, m = job["position"], job["velocity"], job["mass"]
    a, potential = direct_sum(x, m, 0.1, 2)
    for _ in range(5):
        v = v + 0.005 * a
        x = x + 0.01 * v
        a, potential = direct_sum(x, m, 0.1, 2)
        v = v + 0.005 * a
    last = {"kinetic": m @ (v**2).sum(1) / 2, "potential": m @ potential / 2, "momentum": m @ v}
    last |= {"angular_momentum": m @ np.cross(x, v), "energy": last["kinetic"] + last["potential"]}
    for name, expected in {"position": x, "velocity": v, "acceleration": a, "potential": potential}.items():
        assert abs(result[name] - expected).max() < 1e-13, name
    for name, expected in last.items():
        assert abs(result[f"series/{name}"][-1] - expected).max() < 1e-14, name


def test_tracers_cost_only_their_pull(run):
    """A million bodies with mass would not finish."""
    random = np.random.default_rng(2)
    position, mass = random.normal(size=(1_000_000, 3)), np.zeros(1_000_000)
    mass[[5, 999_999]] = 1, 0.001
    result = run(write(run.place / "in.h5", workload="nbody", position=position, mass=mass), ranks=2).result
    assert errors(result["acceleration"], direct_sum(position, mass)[0]).max() < 1e-12


def test_bodies_that_meet_stop_the_run(run, tmp_path):
    position, velocity = [[0, 0, 0], [9, 9, 9], [1, 0, 0]], [[0, 0, 0], [0, 0, 0], [-1, 0, 0]]
    path = write(tmp_path / "in.h5", workload="nbody", position=position, velocity=velocity, mass=1, G=0)
    outcome = run(path, dt=0.25, steps=9, integrator="hermite", ranks=3)
    outcome.assert_error("step 4", "bodies 0 and 2", "softening", code=1)
    assert not (tmp_path / "in.out" / "result.h5").exists()


def test_a_tracer_that_hits_a_body_is_named(cpu, tmp_path):
    position, velocity = [[1, 0, 0], [0, 0, 0], [0, 1, 1]], [[-1, 0, 0], [0, 0, 0], [0, 0, 0]]
    path = write(
        tmp_path / "in.h5", workload="nbody", position=position, velocity=velocity, mass=[1, 0, 1], G=0
    )
    outcome = cpu(path, dt=0.25, steps=9, integrator="hermite")
    outcome.assert_error("step 4", "softening", code=1)
    assert "tracer 1" in outcome.err or "bodies 0 and 1" in outcome.err


@pytest.mark.parametrize("integrator", ["leapfrog", "hermite"])
def test_the_last_step_is_shortened(device, tmp_path, integrator):
    """A tracer on the unit circle is at the angle t."""
    (tmp_path / "t.txt").write_text("1 0 0 0 0 0 0\n0 1 0 0 0 1 0\n")
    job = {"workload": "nbody", "bodies": "t.txt", "dt": 0.01, "integrator": integrator}
    whole = device(**job, t_end=0.2345)
    assert "last step is shortened to 0.0045" in whole.err
    resume = ("-o", "out", "--resume")
    assert device(*resume, "--max-walltime", "0s", **job, t_end=0.2345).code == 75
    assert_same_bits(device("out/checkpoint.h5").result, whole.result, ignore=("run@", "series"))
    assert_same_bits(device(*resume, **job, t_end=0.2345, ranks=2).result, whole.result)
    for t_end in (0.2345, 0.237, 0.237, 0.24, 0.3):
        result = device(*resume, **job, t_end=t_end).result
        assert result["@time"] == result["series/time"][-1] == t_end
        np.testing.assert_allclose(result["position"][1], [np.cos(t_end), np.sin(t_end), 0], atol=1e-5)
