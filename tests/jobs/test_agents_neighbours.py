"""Neighbours, edges and migration, against a search of all pairs."""

import numpy as np
import pytest
from agents import all_pairs, job

PROBE = """
    #define FIELDS(F) F(real, vx) F(real, vy) F(int64_t, badge) F(int, seen) F(int64_t, badges) \\
                      F(int64_t, ids) F(double, offsets) F(double, places) F(double, squares) \\
                      F(real, last_x) F(real, last_y)
    #define PARAMS(P) P(real, radius, 1, "Reach.")
    #define PHASES(X) X(drift, 0) X(look, param.radius)
    #include <simgpu/agent.h>

    INIT { me->badge = me->id; }

    PHASE(drift) {
        me->position[0] += me->vx;
        me->position[DIM - 1] += me->vy;
        me->badge += 1;
    }

    PHASE(look) {
        me->seen = 0;
        me->badges = me->ids = 0;
        me->offsets = me->places = me->squares = 0;
        FOR_NEAR(other) {
            me->seen += 1;
            me->badges += other->badge;
            me->ids += other->id;
            me->squares += other->distance2;
            for (int d = 0; d < DIM; ++d) {
                me->offsets += (d + 1.0) * other->offset[d];
                me->places += (d + 1.0) * other->position[d];
            }
            me->last_x = other->offset[0];
            me->last_y = other->offset[DIM - 1];
        }
    }
"""


def probe(folder, position, steps=1, **contents):
    position = np.asarray(position, float)
    source = f"    #define DIM {position.shape[1]}{PROBE}"
    return job(folder, source, position=position, steps=steps, **contents)


def assert_all_pairs(result, radius, box):
    near, offset = all_pairs(result["position"], radius, box)
    axes = np.arange(1.0, offset.shape[2] + 1)
    np.testing.assert_array_equal(result["seen"], near.sum(axis=1))
    np.testing.assert_array_equal(result["badges"], near @ result["badge"])
    np.testing.assert_array_equal(result["ids"], near @ result["id"])
    for name, pairs in (
        ("offsets", offset @ axes),
        ("places", result["position"] @ axes),
        ("squares", (offset**2).sum(axis=2)),
    ):
        np.testing.assert_allclose(result[name], (near * pairs).sum(axis=1), rtol=1e-11, atol=1e-10)


def check_random_case(run, folder, seed, box, radius, boundary, precision, ranks):
    """Half the agents crowd into one cell. In an open box, many of the rest are outside."""
    random, box, n = np.random.default_rng(seed), np.array(box, float), 700
    spread = random.uniform(*((-0.4, 1.4) if boundary == "open" else (0, 1)), (n // 2, len(box))) * box
    crowd = random.uniform(0, box) + random.uniform(-0.3, 0.3, (n // 2, len(box))) * radius
    position = random.permutation(np.vstack([spread, crowd]))
    if precision == "f32":  # On a lattice f32 is exact, and some pairs are exactly one radius apart.
        position = np.round(position * 16) / 16
    if boundary == "periodic":
        position %= box
    ids = random.choice(10**12, n, replace=False)
    contents = {"id": ids, "badge": random.integers(0, 2**40, n), "box": box, "radius": radius}
    arguments = probe(folder, position, **contents, boundary=boundary, precision=precision)
    result = run(*arguments, ranks=ranks).result
    np.testing.assert_array_equal(result["id"], np.sort(ids))
    np.testing.assert_array_equal(result["position"], position[np.argsort(ids)])
    assert_all_pairs(result, radius, box if boundary == "periodic" else None)


@pytest.mark.sanitize
def test_neighbours_across_each_exchange(run, tmp_path):
    check_random_case(run, tmp_path, 0, [9, 7, 13], 1.7, "periodic", "f64", ranks=4)


CASES = {
    "line": ([50], 0.75, "periodic", "f32", 4),
    "open line": ([50], 0.7, "open", "f64", 2),
    "plane": ([21.3, 17.9], 1.3, "periodic", "f64", 1),
    "open plane": ([20, 12], 1.25, "open", "f32", 3),
    "open cube": ([8, 9, 10], 2.1, "open", "f64", 4),
    "two cells": ([4, 5, 4], 2, "periodic", "f32", 2),
    "one cell": ([1, 2], 2.5, "open", "f64", 3),
    "folded line": ([1e5], 0.75, "periodic", "f32", 3),
    "folded open plane": ([300, 4e4], 1.3, "open", "f64", 4),
    "folded open cube": ([40, 30, 50], 1.25, "open", "f32", 1),
    "sparse": ([1e6, 1e6, 1e6], 0.5, "periodic", "f64", 2),
}


@pytest.mark.parametrize("case", CASES)
def test_neighbours_equal_all_pairs(device, tmp_path, case):
    check_random_case(device, tmp_path, list(CASES).index(case), *CASES[case])


@pytest.mark.parametrize("seed", range(8))
def test_neighbours_in_random_boxes(cpu, tmp_path, seed):
    random = np.random.default_rng(100 + seed)
    box = random.uniform(2, 20, 1 + seed % 3)
    radius = box.min() * random.uniform(0.05, 0.5)
    check_random_case(cpu, tmp_path, seed, box, radius, ["periodic", "open"][seed % 2], "f64", 1 + seed // 2)


@pytest.mark.parametrize(("boundary", "dimensions"), [("periodic", 1), ("periodic", 3), ("open", 2)])
def test_a_crowd_round_the_corner_of_a_vast_box(device, tmp_path, boundary, dimensions):
    """The crowd is several folds of the grid wide, and lies on both sides of every edge."""
    random, box = np.random.default_rng(9), 2.0**20
    reach = {1: 6000, 2: 60, 3: 20}[dimensions]
    position = random.integers(-64 * reach, 64 * reach, (900, dimensions)) / 64
    radius = 9 if dimensions == 1 else 3
    result = device(*probe(tmp_path, position, box=box, radius=radius, boundary=boundary), ranks=3).result
    assert result["seen"].sum() > 500
    assert_all_pairs(result, radius, box if boundary == "periodic" else None)


@pytest.mark.parametrize("boundary", ["periodic", "open"])
def test_a_crowd_of_more_runs_than_a_thread_keeps_at_once(device, tmp_path, boundary):
    position = np.random.default_rng(5).uniform(-0.7, 0.7, (1800, 3))
    result = device(*probe(tmp_path, position, box=5, radius=1, boundary=boundary)).result
    assert result["seen"].max() > 32 * 32
    assert_all_pairs(result, 1, 5 if boundary == "periodic" else None)


def test_a_box_that_is_no_multiple_of_the_radius(each_split, tmp_path):
    arguments = probe(tmp_path, [[9.4], [19.3], [96], [0.5]], badge=[0, 1, 3, 7], box=105, radius=10)
    assert list(each_split(*arguments).result["badges"]) == [2 + 8, 1, 8, 1 + 4]


def test_a_radius_that_divides_the_box_only_on_paper(each_split, tmp_path):
    result = each_split(*probe(tmp_path, [[0.01], [0.98], [0.5]], box=1, radius=0.05)).result
    assert list(result["seen"]) == [1, 1, 0]


def test_a_neighbour_counts_once_in_a_small_periodic_box(each_split, tmp_path):
    result = each_split(*probe(tmp_path, [[1, 1], [2, 1]], box=4, radius=1.9)).result
    assert (list(result["seen"]), list(result["last_x"])) == ([1, 1], [1, -1])


def test_a_radius_above_half_a_periodic_box_is_refused(cpu, tmp_path):
    cpu(*probe(tmp_path, [[1, 1], [2, 1]], box=[40, 4], radius=2.1), ranks=2).assert_error("radius", "half")
    assert not list(tmp_path.glob("*.out"))


def test_agents_at_one_place_and_the_sign_of_an_offset(each_split, tmp_path):
    position = [[7, 7], [7, 7], [51, 51], [49, 49], [80, 20]]
    result = each_split(*probe(tmp_path, position, box=100, radius=5)).result
    assert (list(result["seen"]), list(result["ids"])) == ([1, 1, 1, 1, 0], [1, 0, 3, 2, 0])
    assert list(result["last_x"]) == list(result["last_y"]) == [0, 0, -2, 2, 0]


def test_positions_wrap_to_inside_the_box(each_split, tmp_path):
    moves = {"vx": [3, 0, -1e-8, -120.5], "vy": [1, -1e-8, 0, 1003]}
    arguments = probe(tmp_path, [[11, 9], [5, 0], [0, 5], [1, 1]], **moves, box=[12, 10], precision="f32")
    position = each_split(*arguments).result["position"]
    assert position.dtype == np.float32
    assert position[[0, 3]].tolist() == [[2, 0], [0.5, 4]]
    assert ((position >= 0) & (position < [12, 10])).all()
    assert min(position[1, 1], 10 - position[1, 1]) < 1e-5


def test_long_jumps_arrive_once_with_the_newest_fields(run, tmp_path):
    random, box = np.random.default_rng(5), np.array([8.0, 64])
    start = random.integers(0, box * 8, (600, 2)) / 8
    vy = random.choice([32, -32, 17.5, 0, 200.25], 600)
    result = run(*probe(tmp_path, start, vy=vy, box=box, steps=3), ranks=4).result
    assert list(result["id"]) == list(range(600))
    assert set(result["badge"]) == {3}
    np.testing.assert_array_equal(result["position"], (start + np.outer(3 * vy, [0, 1])) % box)
    assert_all_pairs(result, 1, box)


def test_a_crowd_that_gathers_and_leaves_an_open_box(device, tmp_path):
    """Long enough for the slabs to be cut again twice."""
    start = np.random.default_rng(6).integers(0, [80, 640], (600, 2)) / 8
    vy = (100 - start[:, 1]) / 64 + 0.5
    result = device(*probe(tmp_path, start, vy=vy, box=[10, 80], boundary="open", steps=40), ranks=3).result
    np.testing.assert_array_equal(result["position"][:, 1], start[:, 1] + 40 * vy)
    assert result["position"][:, 1].min() > 80
    assert_all_pairs(result, 1, None)


def test_ranks_hold_only_their_part_of_a_crowd_that_gathers(cpu, tmp_path):
    """All end in the last quarter of the box, which would overflow its owner if the cuts stood still."""
    start = np.random.default_rng(8).uniform(0, [40, 4000], (60_000, 2))
    arguments = probe(tmp_path, start, vy=(4000 - start[:, 1]) * 0.76 / 160, box=[40, 4000], steps=160)
    cpu(*arguments, "--max-memory", "12M").assert_error("need")
    result = cpu(*arguments, "--max-memory", "12M", ranks=4).result
    assert len(result["id"]) == 60_000
    assert result["position"][:, 1].min() > 3000


@pytest.mark.parametrize("fast_math", [False, True])
def test_loops_over_neighbours_behave_as_loops(device, tmp_path, fast_math):
    source = """
        #define DIM 2
        #define FIELDS(F) F(int, early) F(int, odd) F(int, pairs) F(int, wide) F(double, ahead) F(int, mark)
        #define PHASES(X) X(look, 1.5) X(look_far, 4)
        #include <simgpu/agent.h>
        INIT { me->mark = 0; }
        PHASE(look) {
            me->mark = 1;
            me->position[0] += 3;
            FOR_NEAR(other) {
                if (++me->early == 3) break;
            }
            FOR_NEAR(other) {
                if (other->id % 2 == 0) continue;
                me->odd += 1 + other->mark;
            }
            FOR_NEAR(a) FOR_NEAR(b) me->pairs += a->id < b->id;
            if (me->id % 2)
                FOR_NEAR(other) me->ahead += other->offset[0];
            else
                me->ahead = -99;
        }
        PHASE(look_far) { FOR_NEAR(other) me->wide += other->mark; }
    """
    position = np.random.default_rng(7).uniform(0, 20, (300, 2))
    result = device(
        *job(tmp_path, source, position=position, box=20, steps=1), fast_math=fast_math, ranks=2
    ).result
    near, offset = all_pairs(position, 1.5, 20)
    seen, odd = near.sum(axis=1), np.arange(300) % 2
    np.testing.assert_array_equal(result["early"], np.minimum(seen, 3))
    np.testing.assert_array_equal(result["odd"], near @ odd)
    np.testing.assert_array_equal(result["pairs"], seen * (seen - 1) // 2)
    ahead = (near * offset[:, :, 0]).sum(axis=1)
    np.testing.assert_allclose(result["ahead"], np.where(odd, ahead, -99), atol=1e-12)
    np.testing.assert_array_equal(result["wide"], all_pairs(position, 4, 20)[0].sum(axis=1))
