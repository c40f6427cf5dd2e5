"""Killed jobs, full disks and failing GPUs."""

import itertools
import os
import random
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from agents import job as agents_job
from harness import case
from interrupted import (
    ALWAYS,
    AT_ONCE,
    JOBS,
    STOPPED,
    assert_nothing_wrong,
    assert_same_folder,
    assert_stopped,
    contents,
    kill_at_random,
    names,
    prepare,
)

KILLS = int(os.environ.get("SIMGPU_KILLS", "28"))
PAGE = 4096


@pytest.mark.parametrize("name", JOBS)
def test_sigkill_at_random_moments(cpu, tmp_path, name):
    job, out = prepare(tmp_path, name), tmp_path / "out"
    whole = cpu(*job).folder
    job += ["-o", "out", "--resume"]
    chance = random.Random(name)
    ranks = itertools.accumulate(
        itertools.count(), lambda last, _: (last + chance.randrange(3)) % 4 + 1, initial=chance.randint(1, 4)
    )
    kills = len(range(list(JOBS).index(name), KILLS, len(JOBS)))
    for _ in range(20 * kills):  # on a busy machine, a job may end before the signal
        landed = kill_at_random(cpu, job, next(ranks), chance)
        assert_nothing_wrong(out, whole)
        if (out / "result.h5").exists():
            assert_same_folder(cpu(*job).folder, whole)
            shutil.rmtree(out)
        elif landed and not (kills := kills - 1):
            break
    assert_same_folder(cpu(*job, ranks=next(ranks)).folder, whole)
    assert not kills, "the job always ended before the signal"


def test_what_a_late_kill_leaves_is_tidied(cpu, tmp_path):
    job, out = [*prepare(tmp_path, "nbody"), "-o", "out", "--resume"], tmp_path / "out"
    assert_stopped(cpu(*job, *AT_ONCE), out)
    checkpoint = (out / "checkpoint.h5").read_bytes()
    finished = names(cpu(*job).folder)
    (out / "checkpoint.h5").write_bytes(checkpoint)
    (out / "simgpu-partial-77.locktest.0").touch()  # version 0.1.0 made this for a moment
    assert names(cpu(*job).folder) == finished


@pytest.fixture
def disk(tmp_path):
    """A tmpfs of 8 MiB in a mount namespace of its own, reached through the process that holds it."""
    point = tmp_path / "disk"
    point.mkdir()
    script = 'mount -t tmpfs -o size=8m,nr_inodes=64 disk "$0" && echo mounted && exec cat'
    for flags in ("-m", "-Urm") if shutil.which("unshare") else ():
        command = ["unshare", flags, "sh", "-c", script, point]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
            if holder.stdout.readline():
                yield Path(f"/proc/{holder.pid}/root{point}")
                return
    pytest.skip("this system does not allow a tmpfs in a private mount namespace")


def fill(path, leaving):
    path.write_bytes(bytes(shutil.disk_usage(path.parent).free - leaving))
    return path


QUIET = {"series_every": 0, "snapshot_every": 0, "frame_every": 0}
# The file that meets the full disk: the job's changes, its options, and the room that is left.
STAGES = {
    "series.csv": ({**QUIET, "series_every": 1, "steps": 200}, [], 0),
    "frame_0001.png": ({**QUIET, "frame_every": 2}, [], 0),
    "snapshot_0001.h5": ({**QUIET, "snapshot_every": 2}, [], 3 * PAGE),
    "checkpoint.h5": (QUIET, ALWAYS, 3 * PAGE),
    "result.h5": (QUIET, [], 3 * PAGE),
}


@pytest.mark.parametrize(
    "file", [pytest.param(file, marks=[pytest.mark.sanitize] * (file == "checkpoint.h5")) for file in STAGES]
)
@pytest.mark.parametrize("name", ["nbody", "model"])
def test_a_disk_that_fills_while_stepping(cpu, tmp_path, disk, name, file):
    changes, options, room = STAGES[file]
    job, out = prepare(tmp_path, name, **changes), disk / "out"
    whole = cpu(*job).folder
    job += ["-o", out, "--resume"]
    assert cpu(*job, *AT_ONCE).code == STOPPED
    before = contents(out)
    for ranks in (1, 3, 4):
        ballast = fill(disk / "ballast", room)
        cpu(*job, *options, ranks=ranks).assert_error(file, "No space left", code=1)
        ballast.unlink()
        after = contents(out)
        assert after.keys() == before.keys()
        assert all(after[file].startswith(held) for file, held in before.items())
        assert_nothing_wrong(out, whole)
    assert_same_folder(cpu(*job).folder, whole)


@pytest.mark.parametrize("name", ["paths", "rbf", "project", "fft"])
def test_a_full_disk_spares_the_results_that_were_to_be_replaced(cpu, tmp_path, disk, name):
    job = [*prepare(tmp_path, name), "-o", disk / "out", "--overwrite"]
    before = contents(cpu(*job).folder)
    fill(disk / "ballast", len(before["result.h5"]) - PAGE)
    for ranks in (1, 3, 4):
        cpu(*job, ranks=ranks).assert_error("No space left", code=1)
        assert contents(disk / "out") == before


@pytest.mark.parametrize("name", ["stored paths", "dense rbf", "fft"])
def test_a_full_disk_spares_the_checkpoint_of_a_streamed_job(cpu, tmp_path, disk, name):
    job, out = prepare(tmp_path, name, **{"keep": 30_000} if "paths" in name else {}), disk / "out"
    whole = cpu(*job).folder
    job += ["-o", out, "--resume"]
    while not (out / "checkpoint.values").exists():
        assert cpu(*job, *AT_ONCE).code == STOPPED
    before, ballast = contents(out), fill(disk / "ballast", PAGE)
    for ranks in (1, 2):
        cpu(*job, *ALWAYS, ranks=ranks).assert_error("No space left", code=1)
        assert contents(out)["checkpoint.h5"] == before["checkpoint.h5"]
    ballast.unlink()
    assert_same_folder(cpu(*job).folder, whole)


def test_a_full_disk_does_not_lose_a_result_that_is_gone_on_from(cpu, tmp_path, disk):
    job = prepare(tmp_path, "nbody", **QUIET)
    resume = [*job, "-o", disk / "out", "--resume"]
    assert cpu(*resume, steps=4).code == 0
    ballast = fill(disk / "ballast", 0)
    cpu(*resume, ranks=3).assert_error("No space left", code=1)
    ballast.unlink()
    rest = cpu(*resume)
    assert "Resuming from step 4." in rest.err
    assert_same_folder(rest.folder, cpu(*job).folder)


def test_a_disk_that_is_full_from_the_start(cpu, tmp_path, disk):
    job = [*prepare(tmp_path, "nbody"), "-o", disk / "out"]
    fill(disk / "ballast", 0)
    for ranks in (1, 3, 4):
        cpu(*job, "--overwrite", ranks=ranks).assert_error("No space left", code=1)
        assert not any(path.stat().st_size for path in disk.glob("out/*"))


def test_a_disk_with_no_room_for_the_folder(cpu, tmp_path, disk):
    for number in range(os.statvfs(disk).f_ffree):
        (disk / str(number)).touch()
    cpu(*prepare(tmp_path, "nbody"), "-o", disk / "out").assert_error("No space left", code=1)


def test_a_job_needs_no_files_but_its_own(cpu, tmp_path, disk):
    """The folder, the lock, the journal, the result and the picture, on any number of ranks."""
    for number in range(os.statvfs(disk).f_ffree - 5):
        (disk / str(number)).touch()
    assert cpu(*prepare(tmp_path, "project"), "-o", disk / "out", ranks=4).code == 0


def test_room_that_a_killed_job_held_is_free_to_resume(cpu, tmp_path, disk):
    job = [*prepare(tmp_path, "paths", keep=2000), "--max-memory", "600K", "-o", disk / "out", "--resume"]
    assert cpu(*job, *AT_ONCE).code == STOPPED
    fill(disk / "out" / "simgpu-partial-1r", PAGE)
    assert "simgpu-partial-1r" not in names(cpu(*job).folder)


def assert_fell_back(outcome, rank, cause, backends):
    result = outcome.result
    (warning,) = (line for line in outcome.lines("warning") if "CPU kernels" in line)
    assert re.search(f"GPU of rank {rank} .*{cause}.*CPU kernels", warning)
    assert not outcome.lines("error")
    assert re.fullmatch(f"rank {rank}: .*{cause}.*", result["run@gpu_failures"])
    assert result["run@backends"] == backends


# So many kernels take each job past its first checkpoint, and not to its end.
MID_RUN = {
    "nbody": 110,
    "hermite": 500,
    "tree": 220,
    "built-in": 60,
    "model": 40,
    "kernel": 5,
    "paths": 9,
    "rbf": 150,
    "project": 5,
    "fft": 5,
}


@pytest.mark.parametrize("name", MID_RUN)
def test_a_gpu_that_fails(launcher, tmp_path, name):
    """The stand-in computes as the CPU does, so even the bits are right."""
    job = [*prepare(tmp_path, name), *ALWAYS, "--balance", "even"]
    sound = launcher("cpu")(*job)
    assert sound.result["run@gpu_failures"] == ""
    for variable, value, cause in [
        ("STANDIN_FAIL_AFTER", 0, "told to fail"),
        ("STANDIN_ROOM", 2000, "(out of memory|no room)"),
        ("STANDIN_FAIL_AFTER", MID_RUN[name], "told to fail"),
    ]:
        auto = launcher("auto-standin")
        auto.environment = auto.environment | {variable: str(value)}
        outcome = auto(*job)
        assert_fell_back(outcome, 0, cause, "cpu")
        assert_same_folder(outcome.folder, sound.folder)
        insisting = auto(*job, "--backend", "cuda", "-o", "out", "--overwrite")
        insisting.assert_error("GPU 0", code=1)
        assert re.search(cause, insisting.err)
        assert not (tmp_path / "out" / "result.h5").exists()
    assert "Resuming from" in outcome.err
    assert_nothing_wrong(tmp_path / "out", sound.folder)


@pytest.mark.parametrize(("name", "options"), [("nbody", []), ("model", ALWAYS), ("paths", ALWAYS)])
def test_the_other_gpus_go_on(launcher, tmp_path, name, options):
    """With no checkpoint yet, the job starts again."""
    job = [*prepare(tmp_path, name), *options, "--balance", "even"]
    each = [
        {"STANDIN_CARDS": 2},
        {"STANDIN_CARDS": 2, "STANDIN_FAIL_AFTER": MID_RUN[name]},
        {"STANDIN_CARDS": 2},
    ]
    outcome = launcher("auto-standin")(*job, each=each)
    assert_fell_back(outcome, 1, "told to fail", "standin,cpu,cpu")
    assert_same_folder(outcome.folder, launcher("cpu")(*job).folder)


def test_shares_are_found_again_without_the_gpu(launcher, tmp_path):
    job = prepare(tmp_path, "nbody", count=3)
    each = [{"STANDIN_FAIL_AFTER": MID_RUN["nbody"]}, {"SIMGPU_BACKEND": "cpu"}]
    outcome = launcher("auto-standin")(*job, each=each)
    assert_fell_back(outcome, 0, "told to fail", "cpu,cpu")
    assert re.search(r"stand-in\): share 100%.*CPU [^\n]*share", outcome.err, re.DOTALL)
    assert outcome.result["@step"] == 9


TRAP = """
    #define DIM 2
    #define FIELDS(F) F(int, state)
    #define PHASES(X) X(mix, 1.2)
    #include <simgpu/agent.h>
    PHASE(mix) {
        int sum = 3 * me->state;
        FOR_NEAR(other) sum += other->state;
        me->state = sum % 1009;
    #ifdef __CUDACC__
        if (step == 5 && me->id == 0) *(volatile int *)(8 + 8 * me->id) = sum;
    #endif
    }
"""
SIDE, STEPS = 32, 10


@pytest.fixture
def trap(tmp_path):
    """A job whose first agent, and so rank 0 alone, writes out of bounds on a GPU; and its answer."""
    state = np.arange(SIDE**2).reshape(SIDE, SIDE) ** 2 % 1009
    position = np.indices(state.shape).reshape(2, -1).T + 0.5
    job = agents_job(tmp_path, TRAP, position=position, state=state.ravel(), box=SIDE, steps=STEPS)
    for _ in range(STEPS):
        state = (3 * state + sum(np.roll(state, way, axis) for way in (1, -1) for axis in (0, 1))) % 1009
    return [*job, *ALWAYS, "--balance", "even", "-o", "out", "--resume"], state.ravel()


def on_two_nodes(run):
    """With a daemon each, two ranks seem to be on two nodes, so --backend auto gives the card to both."""
    agent = run.place / "agent"
    agent.write_text('#!/bin/sh\nshift\nexec sh -c "$*"\n')
    agent.chmod(0o755)
    (run.place / "hosts").write_text("localhost slots=1\nsecond slots=1\n")
    settings = {
        "plm_rsh_agent": agent,
        "orte_default_hostfile": run.place / "hosts",
        "if_base_do_not_resolve": 1,
        "rtc": "^hwloc",
        "btl": "self,tcp",
        "btl_tcp_if_include": "lo",
        "oob_tcp_if_include": "lo",
    }
    run.environment = run.environment | {f"OMPI_MCA_{name}": str(value) for name, value in settings.items()}
    return run


def faulty(run, ranks):
    """The stand-in runs the CPU's code, so it must be told to fail."""
    cause = "told to fail" if run.backend == "standin" else "illegal"
    return [{"STANDIN_FAIL_AFTER": 60}, {}][:ranks], cause


@pytest.mark.parametrize(
    ("kind", "ranks", "nodes", "comm"),
    [
        ("auto-standin", 2, 2, "mpi"),
        case("auto-gpu", 1, 1, "auto"),
        case("auto-gpu", 2, 1, "mpi"),
        case("auto-gpu", 2, 1, "nccl"),
    ],
)
def test_an_illegal_access_moves_the_rank_to_the_cpu(launcher, trap, kind, ranks, nodes, comm):
    job, expected = trap
    run = on_two_nodes(launcher(kind)) if nodes == 2 else launcher(kind)
    each, cause = faulty(run, ranks)
    outcome = run(*job, "--comm", comm, each=each)
    # With --comm nccl the ranks pretend to be two hosts, so the second has a card too, and keeps it.
    second = run.backend if nodes == 2 or comm == "nccl" else "cpu"
    assert_fell_back(outcome, 0, cause, ",".join(["cpu", second][:ranks]))
    assert "Resuming from step" in outcome.err
    assert outcome.result["run@comm"] == "mpi"
    np.testing.assert_array_equal(outcome.result["state"], expected)


@pytest.mark.parametrize("kind", ["standin", case("gpu"), case("nccl")])
def test_an_illegal_access_ends_a_job_that_insists_on_gpus(launcher, cpu, trap, tmp_path, kind):
    job, expected = trap
    each, cause = faulty(launcher(kind), 2)
    outcome = launcher(kind)(*job, each=each)
    outcome.assert_error(cause, code=1)
    assert "hung" not in outcome.err
    assert not (tmp_path / "out" / "result.h5").exists()
    rest = cpu(*job)
    assert "Resuming from step" in rest.err
    np.testing.assert_array_equal(rest.result["state"], expected)
