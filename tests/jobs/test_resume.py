"""Stopping at a checkpoint, and going on."""

import os
import shutil
import signal

import h5py
import numpy as np
import pytest
from harness import assert_same_bits
from interrupted import (
    ALWAYS,
    AT_ONCE,
    BODIES,
    ENDLESS,
    JOBS,
    RESUME,
    STEPPING,
    STOPPED,
    assert_same_folder,
    assert_stopped,
    contents,
    names,
    prepare,
    step_of,
)


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


def stop_twice(run, job, out):
    for _ in range(2):
        assert_stopped(run(*job, *RESUME, *AT_ONCE), out)


@pytest.mark.parametrize(
    "name", [pytest.param(name, marks=[pytest.mark.sanitize] * (name == "nbody")) for name in JOBS]
)
def test_a_job_goes_on_with_other_ranks_and_backends(cpu, launcher, tmp_path, out, name):
    job = prepare(tmp_path, name)
    whole = cpu(*job).folder
    assert_stopped(cpu(*job, *RESUME, *AT_ONCE, ranks=3), out)
    assert_stopped(launcher("standin")(*job, *RESUME, *AT_ONCE), out)
    assert {"checkpoint.h5", "checkpoint_previous.h5"} <= set(names(out))
    rest = cpu(*job, *RESUME, *ALWAYS, ranks=2)
    assert "Resuming from" in rest.err
    assert not rest.lines("warning")
    assert_same_folder(rest.folder, whole)
    before = contents(out)
    assert cpu(*job, *RESUME).folder == out
    assert contents(out) == before


@pytest.mark.gpu
@pytest.mark.parametrize(("first", "second"), [("gpu", "cpu"), ("cpu", "gpu")])
@pytest.mark.parametrize(
    ("name", "arrays", "tolerance"),
    [
        ("nbody", ["position", "velocity", "series/energy"], 1e-11),
        ("hermite", ["position", "velocity", "series/energy"], 1e-9),
        ("tree", ["position", "velocity", "series/energy"], 1e-9),
        ("model", ["id", "position", "series/count"], 1e-9),
        ("paths", ["paths", "mean", "price"], 1e-9),
        ("rbf", ["estimate"], 1e-7),
        ("dense rbf", ["estimate", "variance"], 1e-7),
        ("local rbf", ["estimate"], 1e-7),
        ("stored paths", ["paths", "mean"], 1e-9),
        ("project", ["image"], 1e-9),
        ("fft", ["transform"], 1e-9),
        ("spectrum", ["power"], 1e-9),
    ],
)
def test_a_checkpoint_moves_between_card_and_cpu(
    launcher, cpu, tmp_path, out, first, second, name, arrays, tolerance
):
    job = prepare(tmp_path, name)
    if name == "paths":
        job += ["--max-memory", "1M"]  # the card's smallest batch needs more than the CPU's
    assert_stopped(launcher(first)(*job, *RESUME, *AT_ONCE), out)
    rest, whole = launcher(second)(*job, *RESUME), cpu(*job)
    assert f"Resuming from {'step 1.' if name in STEPPING else 'out/checkpoint.h5.'}" in rest.err
    assert names(rest.folder) == names(whole.folder)
    for array in arrays:
        np.testing.assert_allclose(rest.result[array], whole.result[array], rtol=0, atol=tolerance)


@pytest.mark.parametrize("name", ["nbody", "model"])
def test_a_later_end_is_the_same_job(cpu, tmp_path, out, name):
    job = prepare(tmp_path, name)
    whole = cpu(*job, steps=13)
    assert cpu(*job, *RESUME, steps=5).code == 0
    assert_stopped(cpu(*job, *RESUME, *AT_ONCE, steps=8), out)
    before = contents(out)
    cpu(*job, *RESUME, steps=4).assert_error("step 6", "later end")
    assert contents(out) == before
    end = {"t_end": 0.13} if name == "nbody" else {"steps": 13}
    assert cpu(*job, *RESUME, **end).code == 0
    for number in (0, 1):  # they hold the end that was asked for when they were written
        with h5py.File(out / f"snapshot_{number:04}.h5", "r+") as file:
            file.attrs["steps"] = 13
    assert_same_folder(out, whole.folder)


def test_a_checkpoint_is_a_complete_input(cpu, tmp_path, out):
    job = prepare(tmp_path, "nbody")
    assert_stopped(cpu(*job, *RESUME, *AT_ONCE), out)
    rest = cpu("out/checkpoint.h5")
    assert not rest.lines("warning")
    assert_same_bits(rest.result, cpu(*job).result, ignore=("run@", "series"))


@pytest.mark.parametrize(
    ("name", "changes", "words"),
    [
        ("nbody", {"dt": 0.02}, ["dt is 0.01 there, and 0.02 here"]),
        ("nbody", {"count": 201}, ["count"]),
        ("built-in", {"seed": 1}, ["seed"]),
        ("model", {"wind": [0.1, -0.7, 0.4]}, ["wind", "other contents"]),
        ("kernel", {"x": np.arange(3001.0)[::-1]}, ["x has other contents"]),
        ("paths", {"steps": 32}, ["steps"]),
        ("rbf", {"values": JOBS["rbf"]["values"] + 1e-15}, ["values", "other contents"]),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_different_job_is_refused(cpu, tmp_path, out, name, changes, words):
    assert_stopped(cpu(*prepare(tmp_path, name), *RESUME, *AT_ONCE), out)
    before = contents(out)
    cpu(*prepare(tmp_path, name, **changes), *RESUME).assert_error("different job", *words)
    assert contents(out) == before


@pytest.mark.parametrize(
    ("name", "key", "file"), [("model", "model", "model.c"), ("kernel", "cpu_kernel", "drift.c")]
)
def test_source_counts_by_its_content(cpu, tmp_path, out, name, key, file):
    job = prepare(tmp_path, name)
    assert_stopped(cpu(*job, *RESUME, *AT_ONCE), out)
    shutil.copy(tmp_path / file, tmp_path / "moved.c")
    (tmp_path / file).write_text((tmp_path / file).read_text().replace("+=", "-="))
    cpu(*job, *RESUME).assert_error("different job", "source")
    assert "Resuming from" in cpu(*job, *RESUME, **{key: "moved.c"}).err
    assert (out / "result.h5").exists()


@pytest.mark.parametrize("step", [0, 4])
def test_a_finished_or_killed_job_is_not_replaced_by_another(cpu, tmp_path, out, step):
    job = prepare(tmp_path, "nbody", step=step)
    cpu(*job, "--resume").assert_error("--resume", "-o")
    assert cpu(*job, *RESUME).code == 0
    cpu(*job, *RESUME, seed=1).assert_error("result.h5", "seed")
    (out / "result.h5").unlink()
    cpu(*job, "-o", "out").assert_error("--resume")
    cpu(*job, *RESUME, seed=1).assert_error("snapshot_", "seed")


def flip_a_bit(data):
    middle = len(data) // 2
    return data[:middle] + bytes([data[middle] ^ 1]) + data[middle + 1 :]


@pytest.mark.parametrize(
    ("name", "damage", "ranks"),
    [
        pytest.param("nbody", flip_a_bit, 3, marks=pytest.mark.sanitize),
        ("built-in", lambda data: data[:-100], 1),
        ("paths", lambda data: b"", 1),
    ],
    ids=["flipped", "short", "empty"],
)
def test_a_damaged_checkpoint_is_skipped(cpu, tmp_path, out, name, damage, ranks):
    job = prepare(tmp_path, name)
    stop_twice(cpu, job, out)
    newest, sound = out / "checkpoint.h5", (out / "checkpoint_previous.h5").read_bytes()
    newest.write_bytes(damaged := damage(newest.read_bytes()))
    outcome = cpu(*job, *RESUME, *AT_ONCE, ranks=ranks)
    assert_stopped(outcome, out)
    (warning,) = outcome.lines("warning")
    assert "checkpoint.h5 is damaged" in warning
    assert (out / "checkpoint_previous.h5").read_bytes() == sound
    assert (out / "checkpoint_damaged.h5").read_bytes() == damaged
    assert_same_folder(cpu(*job, *RESUME).folder, cpu(*job).folder)


def test_with_every_checkpoint_damaged_the_job_starts_again(cpu, tmp_path, out):
    job = prepare(tmp_path, "nbody")
    stop_twice(cpu, job, out)
    for path in out.glob("checkpoint*.h5"):
        path.write_bytes(flip_a_bit(path.read_bytes()))
    outcome = cpu(*job, *RESUME, *AT_ONCE)
    assert len(outcome.lines("warning")) == 2
    assert step_of(out / "checkpoint.h5") == 1
    assert "checkpoint_damaged.h5" in names(out)
    assert_same_folder(cpu(*job, *RESUME).folder, cpu(*job).folder)


def test_a_checkpoint_that_cannot_be_read_is_not_taken_for_damaged(cpu, tmp_path, out):
    job = prepare(tmp_path, "nbody")
    stop_twice(cpu, job, out)
    before = names(out)
    for path in out.glob("checkpoint*.h5"):
        path.chmod(0)
    as_a_user = ["setpriv", "--bounding-set=-dac_override,-dac_read_search"] if os.geteuid() == 0 else []
    cpu(*job, *RESUME, prefix=as_a_user).assert_error("checkpoint.h5", "Permission denied", code=1)
    assert names(out) == before


def test_one_job_at_a_time_and_no_stale_lock(cpu, out):
    with cpu.start(*ENDLESS, "series_every=0", "-o", "out") as first:
        first.wait(lambda _: (out / "series.csv").exists())
        first.process.send_signal(signal.SIGSTOP)  # it keeps its lock, and leaves the cores free
        cpu(*ENDLESS, "-o", "out", "--overwrite").assert_error("another job", "out")
        assert first.outcome.code is None
    assert names(out) == ["series.csv", "simgpu.journal", "simgpu.lock"]
    assert names(cpu(*RESUME, **BODIES, series_every=0, steps=2).folder) == ["result.h5", "series.csv"]


@pytest.mark.parametrize(
    ("path", "ranks"),
    [("a b/ufs:c: d/größe 粒子", 1), ("/".join(["long: ü " + "x" * 92] * 3), 2)],
    ids=["odd", "long"],
)
def test_odd_paths(cpu, tmp_path, path, ranks):
    (tmp_path / path).mkdir(parents=True)
    job = [f"{path}/in.h5", *prepare(tmp_path / path, "model")[1:]]
    resume = ("-o", f"{path}/o u:t", "--resume")
    assert cpu(*job, *resume, *AT_ONCE, ranks=ranks).code == STOPPED
    rest = cpu(*job, *resume, ranks=ranks)
    assert rest.out == f"{path}/o u:t\n"
    assert_same_folder(rest.folder, cpu(*job).folder)
