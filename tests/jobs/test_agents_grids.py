"""Grids: stencils, what agents read and deposit, and how they are drawn."""

import math

import numpy as np
import pytest
from agents import job
from harness import assert_same_bits, read
from PIL import Image

DIFFUSION = """
    #define DIM 2
    #define GRIDS(G) G(real, scent)
    #define TALLIES(T) T(mass)
    #define PHASES(X) X(spread, 0)
    #include <simgpu/agent.h>
    CELL_PHASE(spread) {
        real around = cell(scent, 1, 0) + cell(scent, -1, 0) + cell(scent, 0, 1) + cell(scent, 0, -1);
        me->scent += (real)0.2 * (around - 4 * me->scent);
        tally(mass, me->scent);
    }
"""
# Each cell takes a hash of all that it can see.
STENCIL = """
    #define DIM {dimensions}
    #define GRIDS(G) G(int64_t, value) G(int, seen)
    #define GRID_REACH 2
    #define PHASES(X) X(mix, 0)
    #include <simgpu/agent.h>
    CELL_INIT {{ me->value = -1, me->seen = (int)me->id; }}
    CELL_PHASE(mix) {{
        for (int k = 0; k < (DIM == 1 ? 5 : DIM == 2 ? 25 : 125); ++k) {{
            int dx = k % 5 - 2, dy = DIM > 1 ? k / 5 % 5 - 2 : 0, dz = DIM > 2 ? k / 25 - 2 : 0;
            me->value = (31 * me->value + cell(value, dx, dy, dz) + cell_id(dx, dy, dz) + 1) % 1000003;
        }}
    }}
"""
# Crowds form, so that the tiles move.
GRAZERS = """
    #define DIM 2
    #define FIELDS(F) F(real, taste)
    #define GRIDS(G) G(real, scent) G(int, visits)
    #define TALLIES(T) T(scent)
    #define PHASES(X) X(mingle, 1.3) X(spread, 0) X(graze, 0)
    #include <simgpu/agent.h>
    INIT { for (int d = 0; d < DIM; ++d) me->position[d] = box[d] * uniform(); }
    CELL_INIT { me->scent = uniform(); }
    PHASE(mingle) {
        FOR_NEAR(other) me->taste = sin(me->taste + other->taste + cell(scent, -1, 1));
        me->position[0] += normal();
        me->position[1] += (box[1] / 5 - me->position[1]) / 15;
    }
    CELL_PHASE(spread) {
        me->scent = (me->scent + cell(scent, 1, 1) + cell(scent, 0, -1)) / 3;
        tally(scent, me->scent);
    }
    PHASE(graze) {
        deposit(scent, me->taste * exp(9 * uniform() - 9));
        deposit(visits, 1);
    }
"""
DEPOSITS = """
    #define DIM 1
    #define FIELDS(F) F(double, gift) F(double, found)
    #define GRIDS(G) G(double, heap)
    #define PHASES(X) X(give, 0)
    #include <simgpu/agent.h>
    PHASE(give) { me->found = cell(heap, 1); deposit(heap, me->gift); }
"""


def test_a_spike_spreads_as_it_should(device, tmp_path):
    spike = np.zeros((211, 301))
    spike[105, 150] = 1
    result = device(*job(tmp_path, DIFFUSION, scent=spike, steps=100), ranks=3).result
    y, x = np.mgrid[-105:106, -150:151]
    assert result["series/mass"][1:] == pytest.approx(1, abs=1e-13)
    assert result["series/mass"][-1] == math.fsum(result["scent"].ravel())
    assert [(result["scent"] * axis**2).sum() for axis in (x, y)] == pytest.approx([40, 40], abs=1e-10)
    assert "position" not in result


@pytest.mark.parametrize(
    ("shape", "boundary"), [((9,), "periodic"), ((7, 1), "periodic"), ((5, 6, 7), "open,periodic,open")]
)
def test_a_stencil_sees_its_cells(device, tmp_path, shape, boundary):
    value = np.random.default_rng(2).integers(0, 1000, shape)
    arguments = job(tmp_path, STENCIL.format(dimensions=len(shape)), value=value, boundary=boundary, steps=3)
    wraps = [word == "periodic" for word in np.resize(boundary.split(","), len(shape))[::-1]]

    def padded(grid):
        for axis, wrap in enumerate(wraps):
            grid = np.pad(
                grid, [(2 * (k == axis),) * 2 for k in range(grid.ndim)], "wrap" if wrap else "constant"
            )
        return grid

    ids = np.arange(value.size).reshape(shape)
    for _ in range(3):
        seen = padded(value + ids + 1)
        for corner in np.ndindex(*[5] * len(shape)):
            value = (
                31 * value + seen[tuple(slice(k, k + n) for k, n in zip(corner, shape, strict=True))]
            ) % 1000003
    for ranks in (1, 4):
        result = device(*arguments, ranks=ranks).result
        assert np.array_equal(result["value"], value)
        assert np.array_equal(result["seen"], ids)


def test_deposits_sum_exactly(device, tmp_path):
    random = np.random.default_rng(3)
    gift = random.normal(size=3000) * 10.0 ** random.integers(-8, 8, 3000)
    gift, place = (
        np.r_[gift, 1e200, 1, -1e200, 1e16, 1, -1e16, 3],
        np.r_[random.integers(0, 5, 3000), 5, 5, 5, 6, 6, 6, 7],
    )
    heap = np.arange(9.0)
    arguments = job(
        tmp_path, DEPOSITS, position=2 * place[:, None] + 0.5, gift=gift, heap=heap, box=18, steps=1
    )
    result = device(*arguments, ranks=2).result
    assert result["heap"] == pytest.approx([math.fsum([k, *gift[place == k]]) for k in range(9)], rel=2.3e-16)
    assert np.array_equal(result["found"], place + 1)


def test_any_split_and_restart(run, tmp_path):
    arguments = job(tmp_path, GRAZERS, count=1200, box=[30, 45], grid=[40, 27], steps=40, snapshot_every=25)
    whole = run(*arguments)
    assert whole.result["visits"].shape == (27, 40)
    assert whole.result["visits"].sum() == 1200 * 40
    assert_same_bits(run(*arguments, ranks=4).result, whole.result)
    rest = run(whole.folder / "snapshot_0001.h5", "--allow-code", ranks=3).result
    assert_same_bits(rest, whole.result, ignore=("run@", "series/"))


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ({"scent": np.ones(5)}, ["scent", "[ny,nx]"]),
        ({"scent": np.ones((3, 4)), "grid": [3, 4]}, ["grid", "[3,4]"]),
        ({"box": 2.5}, ["2.5 cells", "give grid"]),
        ({"box": 4, "position": np.ones((3, 2))}, ["only cells"]),
        ({"box": 4, "frame_every": 1, "frame_grid": "smell"}, ["no such grid"]),
    ],
)
def test_what_is_refused(cpu, tmp_path, given, words):
    cpu(*job(tmp_path, DIFFUSION, **given)).assert_error(*words)


def test_a_cell_beyond_the_reach_and_a_deposit_outside_are_errors(device, tmp_path):
    given = {"position": [[1.0], [7.0]], "heap": np.ones(5), "boundary": "open", "gift": 1, "steps": 1}
    device(*job(tmp_path, DEPOSITS, **given)).assert_error("model.c:6", "outside the grid", "agent 1", code=1)
    far = DEPOSITS.replace("heap, 1", "heap, 2")
    device(*job(tmp_path, far, **given)).assert_error("model.c:6", "GRID_REACH", "agent 0")


def frame_of(outcome):
    """With y upward."""
    return np.asarray(Image.open(outcome.folder / "frame_0000.png"))[::-1]


def test_frames_fill_each_agents_cell_with_its_colour(device):
    arguments = [
        "workload=agents",
        "model=schelling",
        "count=50",
        "box=8",
        "frame_every=1",
        "frame_colour=group",
    ]
    outcome = device(*arguments, frame_width=40, frame_height=40, ranks=2)
    state, blocks = read(outcome.folder / "result.h5"), frame_of(outcome).reshape(8, 5, 8, 5, 3)
    assert (blocks == blocks[:, :1, :, :1]).all()
    groups = np.full((8, 8), 2)
    groups[tuple(state["position"].astype(int).T[::-1])] = state["group"]
    colours = [np.unique(blocks[:, 0, :, 0][groups == group], axis=0) for group in range(3)]
    assert [len(found) for found in colours] == [1, 1, 1]
    assert len(np.unique(np.concatenate(colours), axis=0)) == 3
    assert min(colours[0].max(), colours[1].max()) > 200


def test_frames_show_a_grid(device, tmp_path):
    scent = np.random.default_rng(4).permutation(24).reshape(4, 6)
    arguments = job(tmp_path, DIFFUSION, scent=scent, frame_every=1, frame_width=12, frame_height=8)
    lightness = frame_of(device(*arguments, ranks=3))[::2, ::2] @ [0.21, 0.72, 0.07]
    assert np.array_equal(lightness.ravel().argsort(), scent.ravel().argsort())


def test_a_map_is_turned_over_and_a_table_loses_its_labels(cpu, tmp_path):
    (tmp_path / "map.asc").write_text(
        "ncols 3\nnrows 2\nxllcorner 0\nyllcorner 0\ncellsize 1\n1 0 0\n0 0 0\n"
    )
    (tmp_path / "frame.csv").write_text(",0,1,2\n0,0,0,0\n1,1,0,0\n")
    for name in ("map.asc", "frame.csv"):
        result = cpu(workload="agents", model="life_grid", alive=name, steps=0, ranks=2).result
        assert result["alive"].tolist() == [[0, 0, 0], [1, 0, 0]]
