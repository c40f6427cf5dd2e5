"""The same bits for any split, restart or row order; and what a run leaves to look at."""

import shutil
from xml.etree import ElementTree

import h5py
import numpy as np
import pytest
from agents import job
from harness import assert_same_bits, read
from pictures import assert_picture_shows, camera_of, deposit, project, smoothed

# Chaotic, and sensitive to the order of neighbours, of sums, of births and of claims.
BUSY = """
    #define DIM 2
    #define FIELDS(F) F(real, heat) F(int64_t, trail)
    #define PARAMS(P) P(real, radius, 1.1, "Reach.")
    #define TALLIES(T) T(heat) T(wins)
    #define TABLES(T) T(wind)
    #define PHASES(X) X(mingle, param.radius) X(live, 0)
    #include <simgpu/agent.h>
    INIT {
        for (int d = 0; d < DIM; ++d) me->position[d] = box[d] * uniform();
        me->heat = uniform();
        tally(heat, me->heat);
    }
    PHASE(mingle) {
        real sum = (real)(total.heat / (double)population);
        FOR_NEAR(other) {
            sum += other->heat * other->distance2;
            me->trail = (31 * me->trail + other->id) % 1000003;
        }
        me->heat = abs(sin(9 * sum));
        claim(0, me->trail % 300, (double)below(2));
        me->position[0] += normal() + (real)table.wind[step % 3];
        me->position[1] += (box[1] / 4 - me->position[1]) / 20 + me->heat;
    }
    PHASE(live) {
        tally(heat, me->heat * exp(20 * me->heat - 20));
        tally(wins, won(0));
        if (won(0) && me->heat > (real)0.9) spawn(*me);
        if (uniform() < (real)0.06) die();
    }
"""
SETTING = {"count": 1500, "box": [25, 40], "wind": [0.1, -0.7, 0.3], "seed": 9, "snapshot_every": 7}


def shuffled(path, folder):
    with h5py.File(shutil.copy(path, folder / "shuffled.h5"), "r+") as file:
        order = np.random.default_rng(1).permutation(len(file["id"]))
        for name in ("id", "position", "heat", "trail"):
            file[name][...] = file[name][()][order]
    return folder / "shuffled.h5"


@pytest.mark.parametrize("precision", ["f64", "f32"])
def test_any_split_restart_and_row_order(run, tmp_path, precision):
    arguments = job(tmp_path, BUSY, **SETTING, precision=precision, steps=20)
    whole = run(*arguments)
    assert whole.result["id"].max() > 2000
    assert not {"@count", "@model"} & set(whole.result)
    if "nccl" not in run.options:
        assert_same_bits(run(*arguments, ranks=4).result, whole.result)
    (tmp_path / "model.c").unlink()
    start = shuffled(whole.folder / "snapshot_0001.h5", tmp_path)
    rest = run(start, "--allow-code", "--threads", 2, ranks={"f64": 2, "f32": 3}[precision])
    assert not rest.lines("warning")
    assert_same_bits(rest.result, whole.result, ignore=("run@", "series"))
    for name in ("step", "count", "heat", "wins"):
        np.testing.assert_array_equal(rest.result[f"series/{name}"][1:], whole.result[f"series/{name}"][8:])
    assert_same_bits(*(read(side.folder / "snapshot_0002.h5") for side in (rest, whole)))


def test_threads_balance_and_recording_change_nothing(cpu, tmp_path):
    arguments = job(tmp_path, BUSY, **SETTING | {"count": 20_000, "box": [90, 150]}, steps=6)
    first = cpu(*arguments).result
    assert_same_bits(cpu(*arguments, "--threads", 3).result, first)
    assert_same_bits(cpu(*arguments, "--balance", "auto", "--max-memory", "64M", ranks=3).result, first)
    quiet = cpu(*arguments, series_every=0, snapshot_every=1, ranks=2).result
    assert_same_bits(quiet, first, ignore=("run@", "series", "@series_every", "@snapshot_every"))


def test_a_built_in_result_and_a_saved_input_go_on(cpu, tmp_path):
    setting = {"workload": "agents", "model": "predator_prey", "count": 500, "box": 15}
    whole, half = cpu(**setting, steps=20).result, cpu(**setting, steps=10, ranks=2).folder / "result.h5"
    rest = cpu(half, steps=20, prefix=["env", "CC=/nonexistent"], ranks=3)
    assert not rest.lines("warning")
    assert_same_bits(rest.result, whole, ignore=("run@", "series"))
    cpu(half, steps=9).assert_error("steps")
    arguments = job(tmp_path, BUSY, **SETTING, steps=3)
    expected = cpu(*arguments).result
    assert cpu(*arguments, "--save-input", "saved.h5", ranks=2).code == 0
    (tmp_path / "model.c").unlink()
    assert_same_bits(cpu("saved.h5", "--allow-code").result, expected)


def test_gpu_and_cpu_ranks_work_together(auto):
    """Whole numbers have no rounding, so here even mixed kinds agree exactly."""
    setting = {"workload": "agents", "model": "schelling", "count": 800, "box": 30, "steps": 20}
    mixed = auto("--balance", "even", **setting, ranks=3).result
    assert mixed["run@backends"] == f"{auto.backend},cpu,cpu"
    assert_same_bits(mixed, auto("--backend", "cpu", **setting).result)


@pytest.mark.parametrize(("model", "weight"), [("circles", None), ("life", "alive")])
def test_frames_and_xdmf_show_the_snapshots(device, model, weight):
    setting = {"workload": "agents", "model": model, "count": 400, "box": 20, "precision": "f32"}
    view = {"frame_every": 2, "frame_width": 50, "frame_height": 40} | (
        {"frame_weight": weight} if weight else {}
    )
    outcome = device(**setting, **view, steps=5, snapshot_every=2, ranks=3)
    assert sorted(path.name for path in outcome.folder.glob("*.png")) == [
        f"frame_000{k}.png" for k in range(3)
    ]
    camera = camera_of(read(outcome.folder / "snapshot_0000.h5"), "frame_")
    grids = ElementTree.parse(outcome.folder / "snapshots.xdmf").findall("Domain/Grid/Grid")
    assert [float(grid.find("Time").get("Value")) for grid in grids] == [0, 2, 4]
    for number, grid in enumerate(grids):
        state = read(outcome.folder / f"snapshot_000{number}.h5")
        points = np.pad(state["position"], [(0, 0), (0, 3 - state["position"].shape[1])])
        weights = state[weight] if weight else np.ones(400)
        image = deposit(project(points, camera), weights, camera)
        assert image.sum() > 0.95 * weights.sum()
        assert camera["smoothing"] == (20 if model == "circles" else 0)
        image = smoothed(image, 20) if model == "circles" else image
        assert_picture_shows(outcome.folder / f"frame_000{number}.png", image, camera["levels"])
        items = {item.text: item for item in grid.iter("DataItem")}
        for name in {"position", weight or "id"}:
            item, values = items[f"snapshot_000{number}.h5:/{name}"], state[name]
            assert item.get("Dimensions") == " ".join(map(str, values.shape))
            assert item.get("NumberType") == {"f": "Float", "i": "Int"}[values.dtype.kind]
            assert int(item.get("Precision")) == values.itemsize
    if device.backend == "cpu":
        rest = device(outcome.folder / "snapshot_0001.h5")
        assert not rest.lines("warning")
        assert (rest.folder / "frame_0002.png").read_bytes() == (
            outcome.folder / "frame_0002.png"
        ).read_bytes()
