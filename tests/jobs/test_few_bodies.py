"""IAS15, and time that runs backwards."""

import numpy as np
import pytest
from gravity import cloud, energy_error, integrate, orbits
from harness import ROOT, read, write
from interrupted import assert_same_bits_for_any_split_and_restart


def with_comets(count):
    """The outer planets, with tracers among them. The first passes the Sun at 0.004 au."""
    planets = read(ROOT / "inputs" / "outer_planets.h5")
    e = np.r_[0.998, np.linspace(0, 0.8, count - 1)]
    x, v = orbits(planets["@G"], np.linspace(2, 6, count), e)
    rows = {
        "mass": np.zeros(count),
        "position": x + planets["position"][0],
        "velocity": v + planets["velocity"][0],
    }
    order = np.random.default_rng(0).permutation(count + 5)
    return {"workload": "nbody", "G": planets["@G"]} | {
        name: np.concatenate([planets[name], values])[order] for name, values in rows.items()
    }


def test_burraus_problem_needs_only_an_end(device):
    (device.place / "burrau.txt").write_text("3 1 3 0 0 0 0\n4 -2 -1 0 0 0 0\n5 1 -1 0 0 0 0\n")
    result = device(workload="nbody", bodies="burrau.txt", t_end=100).result
    assert (result["@integrator"], result["@dt"]) == ("ias15", 1)
    x, y, _ = result["position"][0]
    assert np.degrees(np.arctan2(y, x)) == pytest.approx(71.31, abs=0.05)
    assert result["binaries/id"].tolist() == [[1, 2]]
    assert result["binaries/a"] == pytest.approx(0.5524, abs=0.002)
    assert result["binaries/e"] == pytest.approx(0.9887, abs=1e-4)
    assert energy_error(result) < 1e-9


def test_the_outer_planets_keep_their_energy(device):
    assert energy_error(device(ROOT / "inputs" / "outer_planets.h5", t_end=1e4).result) < 1e-13


@pytest.mark.sanitize
def test_tracers_take_their_own_steps(device, tmp_path):
    job = with_comets(6)
    result = device(write(tmp_path / "in.h5", **job), t_end=3, dt=1.5).result
    x, v = integrate(job, 3)
    np.testing.assert_allclose(result["position"], x, rtol=0, atol=1e-8)
    np.testing.assert_allclose(result["velocity"], v, rtol=0, atol=1e-8)
    assert result["run@block_steps"] < 30  # the comet takes some hundreds


def test_a_tracer_that_passes_a_planet(device, tmp_path):
    job = {"workload": "nbody", "mass": [1, 3e-6, 0]}
    near = job | {
        "position": [[0, 0, 0], [1, 0, 0], [1.002, 0, 0]],
        "velocity": [[0, 0, 0], [0, 1, 0], [0, 1.5, 0.2]],
    }
    job["position"], job["velocity"] = integrate(near, -1)
    result = device(write(tmp_path / "in.h5", **job), t_end=2, dt=2).result
    np.testing.assert_allclose(result["position"], integrate(job, 2)[0], rtol=0, atol=1e-9)


def test_the_same_bits_for_any_split_and_restart(device, twin, tmp_path):
    path = write(tmp_path / "in.h5", **with_comets(70), dt=1.0, steps=3, snapshot_every=1, series_every=1)
    assert_same_bits_for_any_split_and_restart(device, path, twin)


def test_a_later_end_keeps_the_first_dt(cpu):
    job = ROOT / "inputs" / "burrau.h5", "-o", "out", "--resume"
    assert cpu(*job, t_end=10).result["@step"] == 100
    assert cpu(*job, t_end=15).result["@step"] == 150


@pytest.mark.parametrize(("mass", "words"), [([1, 1], "bodies 0 and 1"), ([2, 0], "tracer 1")])
def test_a_collision_is_named(device, tmp_path, mass, words):
    path = write(tmp_path / "in.h5", workload="nbody", position=[[0, 0, 0], [1, 0, 0]], mass=mass)
    device(path, t_end=1, ranks=2).assert_error("step 79", words, code=1)


@pytest.mark.parametrize(
    ("count", "softening", "chosen"), [(32, 0, "ias15"), (33, 0, "hermite"), (3, 0.1, "leapfrog")]
)
def test_the_choice_counts_bodies_with_mass(cpu, tmp_path, count, softening, chosen):
    job = cloud(50)
    job["mass"][count:] = 0
    assert (
        cpu(write(tmp_path / "in.h5", **job), softening=softening, dt=1e-3, steps=1).result["@integrator"]
        == chosen
    )


@pytest.mark.parametrize(
    ("integrator", "softening", "dt", "tolerance"),
    [
        ("leapfrog", 0.1, 1e-3, 1e-7),
        ("block_leapfrog", 1e-2, 1e-3, 1e-6),
        ("hermite", 0, 0.03, 1e-6),
        ("ias15", 0, 0.3, 1e-13),
    ],
)
def test_backwards_retraces_the_way(device, tmp_path, integrator, softening, dt, tolerance):
    job = cloud(12, tracers=0.3)
    there = device(
        write(tmp_path / "in.h5", **job), integrator=integrator, softening=softening, dt=dt, t_end=0.5004
    )
    back = device(there.folder / "result.h5", "-o", "back", backwards=True, t_end=0).result
    assert back["@time"] == 0
    assert (np.diff(back["series/time"]) < 0).all()
    for name in "position", "velocity":
        np.testing.assert_allclose(back[name], job[name], rtol=0, atol=tolerance)


def test_the_wrong_direction_is_refused(cpu):
    path = ROOT / "inputs" / "burrau.h5"
    cpu(path, t_end=-1).assert_error("before", "backwards=true")
    cpu(path, t_end=-1, dt=0.1).assert_error("before", "backwards=true")
    cpu(path, t_end=1, backwards=True).assert_error("after", "backwards=false")
