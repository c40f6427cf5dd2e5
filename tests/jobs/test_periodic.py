"""Gravity in a periodic box."""

import re

import numpy as np
import pytest
from cosmos import clumps, ewald
from gravity import errors
from harness import assert_same_bits, machines, write

PRECISIONS = ["f64", "f32"]


def test_ewalds_sum_has_the_known_values(device, tmp_path):
    position = [[0, 0, 0], [0.1, 0, 0], [0.1, 0.2, 0.3]]
    path = write(tmp_path / "in.h5", workload="nbody", position=position, mass=[1.0, 0, 0], box=1)
    result = device(path, method="direct").result
    expected = [[0, 0, 0], [-99.5686510552, 0, 0], [-1.6961090916, -3.2535693122, -4.4289510320]]
    np.testing.assert_allclose(result["acceleration"], expected, rtol=0, atol=2e-10)
    assert result["potential"][0] == pytest.approx(2.8372974795, abs=1e-10)


def test_ewalds_sum_of_many_bodies_outside_the_box(device, tmp_path):
    job = clumps(60, box=7.0)
    acceleration, potential = ewald(job["position"], 3 * job["mass"], 7)
    moved = job["position"] + 7 * np.random.default_rng(1).integers(-2, 3, (60, 3))
    result = device(
        write(tmp_path / "in.h5", **job | {"position": moved}), method="direct", G=3, ranks=2
    ).result
    np.testing.assert_allclose(result["position"], job["position"], atol=1e-14)
    assert errors(result["acceleration"], acceleration).max() < 1e-9
    np.testing.assert_allclose(result["potential"], potential, atol=1e-9)


@pytest.mark.parametrize("precision", PRECISIONS)
@pytest.mark.parametrize("mesh", [{}, {"mesh": 64}, {"mesh": 45}], ids=str)
def test_pair_forces(device, tmp_path, precision, mesh):
    random = np.random.default_rng(2)
    offsets = random.normal(size=(1500, 3))
    offsets *= (10 ** random.uniform(-2.5, -0.35, 1500) / np.linalg.norm(offsets, axis=1))[:, None]
    position = np.vstack([np.zeros(3), offsets]) + random.random(3)
    path = write(tmp_path / "in.h5", workload="nbody", position=position, mass=np.eye(1, 1501)[0], box=1)
    exact, result = device(path, method="direct").result, device(path, precision=precision, **mesh).result
    found = errors(result["acceleration"][1:], exact["acceleration"][1:])
    assert result["@method"] == "tree"
    assert np.sqrt(np.mean(found**2)) < 2e-3
    assert found.max() < 5e-3
    np.testing.assert_allclose(result["potential"], exact["potential"], rtol=1e-3, atol=0.03)


LAWS = {
    "none": {},
    "spline": {"softening": 0.004},
    "plummer": {"softening": 0.002, "softening_kernel": "plummer"},
    "by type": {"softening": "0.001,0.01,0.003"},
    "wide": {"softening": 0.12},
}


@pytest.mark.parametrize("precision", PRECISIONS)
@pytest.mark.parametrize("law", LAWS)
def test_a_clustered_box(device, tmp_path, precision, law):
    path = write(tmp_path / "in.h5", **clumps(2500), type=np.arange(2500) % 3, **LAWS[law])
    exact, outcome = device(path, method="direct").result, device(path, precision=precision)
    found = errors(outcome.result["acceleration"], exact["acceleration"])
    # The widest softening weakens the forces, but not the mesh's errors.
    assert np.median(found) < (3e-3 if law == "wide" else 1e-3)
    assert np.quantile(found, 0.99) < 1e-2
    assert outcome.result["series/potential"] == pytest.approx(exact["series/potential"], rel=1e-3)
    reported = re.search(r"against Ewald's sum, on 193 bodies: median (\S+),", outcome.err)[1]
    assert float(reported) == pytest.approx(np.median(found[::13]), rel=0.1)


STEPS = {
    "leapfrog": {"dt": 2e-4, "softening": 0.01},
    "block_leapfrog": {"dt": 0.004, "softening": 0.004, "integrator": "block_leapfrog", "precision": "f32"},
    "odd mesh": {"dt": 2e-4, "softening": 0.01, "mesh": 27},
    "ewald": {"dt": 2e-4, "softening": 0.01, "method": "direct"},
}


@machines(cpu=[7], standin=[3], gpu=[3], nccl=[4])
@pytest.mark.parametrize("name", STEPS)
def test_the_same_bits_on_any_ranks_and_after_a_restart(launcher, tmp_path, kind, ranks, name):
    run, job = launcher(kind), clumps(200 if name == "ewald" else 2100)
    path = write(tmp_path / "in.h5", **job | {"velocity": job["velocity"] + [3, 0, 0]}, **STEPS[name])
    whole, half = run(path, "--threads", 2, steps=2).result, run(path, steps=1, ranks=ranks)
    rest = run(half.folder / "result.h5", steps=2, ranks=ranks)
    assert not rest.lines("warning")
    assert_same_bits(rest.result, whole, ignore=("run@", "series"))
    assert rest.result["run@energy_error"] == whole["run@energy_error"] < 2e-3
    assert ((whole["position"] >= 0) & (whole["position"] < 1)).all()


def test_a_moving_box_is_the_same_box(device, tmp_path):
    """Its bodies cross the faces while the tree keeps their cells, and the mesh takes steps of its own."""
    job, stepping = clumps(1000), {"softening": 0.02, "integrator": "block_leapfrog", "dt": 0.04, "steps": 1}
    still = device(write(tmp_path / "a.h5", **job, **stepping)).result
    moved = device(write(tmp_path / "b.h5", **job | {"velocity": job["velocity"] + 25}, **stepping)).result
    fine = device(tmp_path / "a.h5", integrator="leapfrog", dt=0.0005, steps=80).result
    assert np.median(errors(moved["velocity"] - 25, still["velocity"])) < 5e-3
    assert np.median(errors(still["velocity"], fine["velocity"])) < 3e-2


def test_the_guard_stops_a_ruined_box(cpu, tmp_path):
    outcome = cpu(write(tmp_path / "in.h5", **clumps(500)), softening=1e-4, dt=0.05, steps=10)
    outcome.assert_error("energy's error", "dt below", code=1)


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ({"integrator": "hermite"}, ["hermite", "box"]),
        ({"external_plummer": "1,1"}, ["external", "not periodic"]),
        ({"softening": 0.05, "mesh": 128}, ["softening=0.05", "a mesh of up to 64"]),
        ({"softening": 0.05, "softening_kernel": "plummer"}, ["softening_kernel=spline"]),
        ({"softening": 0.3, "method": "direct"}, ["half the box"]),
        ({"box": -1}, ["box=-1"]),
    ],
    ids=str,
)
def test_what_a_box_refuses(cpu, tmp_path, given, words):
    cpu(write(tmp_path / "in.h5", **clumps(20)), **given).assert_error(*words)


def test_only_an_unused_mesh_is_warned_of(cpu, tmp_path):
    path = write(tmp_path / "in.h5", **clumps(20))
    assert not cpu(path, theta=0.4, mesh=32).lines("warning")
    for unused in ({"method": "direct"}, {"box": 0, "method": "tree"}):
        (warning,) = cpu(path, mesh=32, **unused).lines("warning")
        assert "mesh is ignored" in warning
