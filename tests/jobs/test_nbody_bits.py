"""The same bits on any split and after any restart."""

import numpy as np
import pytest
from gravity import cloud
from harness import assert_same_bits, read, write

STEPPING = {"softening": 0.05, "dt": 0.003}


@pytest.mark.parametrize("precision", ["f64", "f32"])
def test_any_ranks_and_threads(run, tmp_path, precision):
    path = write(tmp_path / "in.h5", **cloud(5003, tracers=0.1), **STEPPING, steps=4, precision=precision)
    first = run(path).result
    for ranks, threads in ((1, 3), (2, 2), (3, 1), (4, 1)):
        result = run(path, "--threads", threads, ranks=ranks).result
        assert result["run@backends"] == ",".join([run.backend] * ranks)
        assert result["run@comm"] == ("nccl" if "nccl" in run.options else "mpi")
        assert_same_bits(result, first)
    assert_same_bits(run(path, "--balance", "auto", ranks=3).result, first)


@pytest.mark.gpu
def test_masses_by_type_on_any_ranks(launcher):
    """So many that a GPU takes its largest parts, some with like masses and some not."""
    job = {
        "workload": "nbody",
        "generate": "collision",
        "count": 140003,
        "precision": "f32",
        "steps": 2,
        **STEPPING,
    }
    assert_same_bits(launcher("gpu")(**job, ranks=3).result, launcher("gpu")(**job).result)


@pytest.mark.parametrize("precision", ["f64", "f32"])
def test_going_on_from_a_result_or_a_snapshot(run, tmp_path, precision):
    path = write(
        tmp_path / "in.h5", **cloud(640), **STEPPING, time=0.7, precision=precision, snapshot_every=70
    )
    whole = run(path, steps=200)
    half = run(path, steps=100, ranks=2)
    for start, ranks in ((half.folder / "result.h5", 3), (whole.folder / "snapshot_0002.h5", 4)):
        rest = run(start, steps=200, ranks=ranks)
        assert not rest.lines("warning")
        assert_same_bits(rest.result, whole.result, ignore=("run@", "series"))
        np.testing.assert_array_equal(rest.result["series/energy"][-6:], whole.result["series/energy"][-6:])
        assert_same_bits(*(read(side.folder / "snapshot_0002.h5") for side in (rest, whole)))


def test_recording_does_not_change_the_run(run, tmp_path):
    path = write(tmp_path / "in.h5", **cloud(300), **STEPPING, steps=40)
    often, never = (run(path, series_every=every, ranks=2).result for every in (1, 0))
    assert_same_bits(often, never, ignore=("run@", "series", "@series_every"))


@pytest.mark.parametrize("seed", range(4))
def test_random_layouts_of_tracers(cpu, tmp_path, seed):
    random = np.random.default_rng(seed)
    job = cloud(int(random.integers(2, 900)), seed, tracers=random.random())
    job["mass"] = np.sort(job["mass"])[:: 1 if seed % 2 else -1]
    path = write(tmp_path / "in.h5", **job, **STEPPING, steps=3)
    assert_same_bits(cpu(path).result, cpu(path, ranks=int(random.integers(2, 8))).result)


def test_shares_that_follow_speed_leave_no_trace(cpu, tmp_path):
    path = write(tmp_path / "in.h5", **cloud(14000, tracers=0.2), **STEPPING, steps=8)
    following = cpu(path, "--balance", "auto", ranks=3).result
    assert following["run@working_ranks"] > 1
    assert_same_bits(following, cpu(path).result)
