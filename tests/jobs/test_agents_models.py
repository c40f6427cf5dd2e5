"""The built-in models, against what is known of them."""

import shutil

import numpy as np
import pytest
from agents import all_pairs
from harness import ROOT, assert_same_bits, read, write

MODELS = ["circles", "boids", "sir", "schelling", "predator_prey", "life", "walk"]


def snapshots(outcome):
    return [read(path) for path in sorted(outcome.folder.glob("snapshot_*.h5"))]


@pytest.mark.parametrize(
    ("precision", "fast_math", "tolerance"),
    [("f64", "false", 1e-13), ("f32", "false", 3e-6), ("f32", "true", 1e-5)],
)
def test_circles_follows_its_formula(device, tmp_path, precision, fast_math, tolerance):
    position = np.random.default_rng(1).integers(0, 9 * 64, (729, 3)) / 64
    position[1], position[2] = position[0], [-20, 4, 4]
    path = write(tmp_path / "in.h5", workload="agents", model="circles", position=position, box=9, steps=1)
    result = device(path, boundary="open", precision=precision, fast_math=fast_math, ranks=2).result
    near, offset = all_pairs(position, 2)
    r = np.linalg.norm(offset, axis=2)
    near &= r > 0
    push = near * -0.05 * np.sin(3.141 * r) / np.where(near, r, 1)
    move = (push[:, :, None] * offset).sum(axis=1) / np.maximum(near.sum(axis=1), 1)[:, None]
    assert abs(result["position"] - position - move).max() < tolerance


def lattice(folder, alive):
    y, x = np.indices(alive.shape).reshape(2, -1)
    contents = {"position": np.column_stack([x, y]), "alive": alive.ravel(), "box": alive.shape[::-1]}
    return write(folder / "in.h5", workload="agents", model="life", **contents)


def test_life_follows_its_rule(run, tmp_path):
    alive = np.random.default_rng(2).integers(0, 2, (23, 31))
    result = run(lattice(tmp_path, alive), steps=12, ranks=4).result
    for count in result["series/alive"][1:]:
        block = sum(np.roll(alive, (i, j), (0, 1)) for i in (-1, 0, 1) for j in (-1, 0, 1))
        alive = ((block == 3) | (block - alive == 3)).astype(int)
        assert count == alive.sum()
    np.testing.assert_array_equal(result["alive"], alive.ravel())


def test_the_r_pentomino_settles_at_116_cells(device, tmp_path):
    """On this torus its gliders hit nothing."""
    alive = np.zeros((100, 340), int)
    alive[49:52, 169:172] = [[0, 1, 1], [1, 1, 0], [0, 1, 0]]
    result = device(lattice(tmp_path, alive), steps=1103, precision="f32", ranks=2).result
    assert result["alive"].sum() == result["series/alive"][1103] == 116
    assert result["series/alive"].max() == 319


def test_a_well_mixed_epidemic_reaches_its_final_size(each_split):
    rates = {"radius": 0, "mixing": 1, "recovery": 0.5, "first_ill": 50}
    result = each_split(workload="agents", model="sir", count=200_000, box=1, steps=60, **rates).result
    assert result["series/ill"][0] == 50
    assert result["series/ill"][-1] < 5
    assert (result["state"] != 0).mean() == pytest.approx(0.7968, abs=0.007)
    assert set(sum(result[f"series/{name}"] for name in ("susceptible", "ill", "recovered"))) == {200_000}


def test_people_from_a_file_are_counted_before_they_mix(cpu, tmp_path):
    people = {"position": np.zeros((20_000, 2)), "state": np.arange(20_000) < 2000, "box": 1}
    path = write(tmp_path / "in.h5", workload="agents", model="sir", **people)
    ill = cpu(path, radius=0, mixing=5, recovery=1, steps=1).result["series/ill"]
    assert list(ill) == [2000, pytest.approx(18_000 * (1 - np.exp(-0.5)), rel=0.04)]


def test_people_outside_a_periodic_box_get_a_warning(cpu, tmp_path):
    position = [[1, 1], [-1, 12], [3, 3], [10, 4], [5, 8.5]]
    path = write(tmp_path / "in.h5", workload="agents", model="sir", position=position, box=[10, 8])
    (warning,) = cpu(path, ranks=3).lines("warning")
    assert "on axis 0, outside the box" in warning
    assert not cpu(path, boundary="open").lines("warning")
    cpu(path, box=4).assert_error("-1 to 10", "twice the periodic box")


def test_an_epidemic_passes_between_neighbours_only(cpu, tmp_path):
    line = {"position": [[0.9 * k, 1] for k in range(9)], "state": [1] + [0] * 8, "box": 20}
    path = write(tmp_path / "in.h5", workload="agents", model="sir", **line, risk=1, recovery=0, stride=0)
    assert list(cpu(path, steps=4).result["state"]) == [1] * 5 + [0] * 4


def test_a_walk_spreads_at_the_rate_of_diffusion(each_split):
    result = each_split(workload="agents", model="walk", count=50_000, box=5, sigma=0.7, steps=40).result
    mean = result["series/squared_displacement"] / result["series/count"]
    np.testing.assert_allclose(mean, 2 * 0.7**2 * np.arange(41), rtol=0.02)
    displacement = np.column_stack([result["dx"], result["dy"]])
    assert mean[-1] == pytest.approx((displacement**2).sum(axis=1).mean(), rel=1e-12)
    np.testing.assert_allclose(result["position"], (2.5 + displacement) % 5, atol=1e-12)


def test_schelling_never_puts_two_agents_in_a_cell(each_split):
    outcome = each_split(
        workload="agents", model="schelling", count=1000, box="30,40", steps=60, snapshot_every=2
    )
    for state in snapshots(outcome):
        assert len(np.unique(state["position"], axis=0)) == 1000
        assert not (state["position"] % 1).any()
    result = outcome.result
    assert result["series/moved"].sum() > 300
    near = all_pairs(result["position"], 1.5, [30, 40])[0]
    assert (result["group"] == result["group"][:, None])[near].mean() > 0.7


def test_prey_eaten_equals_meals(run):
    setting = {"count": 2000, "box": 20, "radius": 0.6, "fertility": 0, "conversion": 1, "mortality": 0}
    result = run(workload="agents", model="predator_prey", **setting, steps=5, ranks=3).result
    meals = result["series/meals"]
    assert meals[1] > 200
    assert list(result["series/eaten"]) == list(meals)
    assert (
        list(-np.diff(result["series/prey"])) == list(np.diff(result["series/predators"])) == list(meals[1:])
    )
    assert result["predator"].sum() == result["series/predators"][-1]


def test_predators_and_prey_live_on_together(cpu):
    result = cpu(ROOT / "inputs" / "predator_prey.h5", steps=300).result
    prey, predators = result["series/prey"], result["series/predators"]
    assert min(prey.min(), predators.min()) > 50
    assert list(prey + predators) == list(result["series/count"])
    assert list(result["series/eaten"]) == list(result["series/meals"])


def test_boids_come_to_fly_one_way(device):
    result = device(workload="agents", model="boids", count=300, box=12, steps=300).result
    order = np.hypot(result["series/vx"], result["series/vy"]) / (300 * 0.2)
    assert order[0] < 0.2 < 0.8 < order[-1]
    np.testing.assert_allclose(np.hypot(result["vx"], result["vy"]), 0.2)


@pytest.mark.parametrize("name", MODELS)
def test_a_built_in_model_is_its_file_and_needs_no_compiler(cpu, tmp_path, name):
    shutil.copy(ROOT / "inputs" / f"{name}.c", tmp_path / "copy.c")
    setting = {"workload": "agents", "count": 100, "box": 10, "steps": 3, "precision": "f32"}
    bare = ["env", "CC=/nonexistent", f"XDG_CACHE_HOME={tmp_path / 'cache'}"]
    built_in = cpu(**setting, model=name.upper(), prefix=bare).result
    assert (built_in["@model"], built_in["@source"]) == (name, (tmp_path / "copy.c").read_text())
    assert_same_bits(
        cpu(**setting, model="copy.c").result, built_in, ignore=("run@", "@model", "@_source_name")
    )
