"""Signals, time limits and the pace of checkpoints."""

import re
import signal

import pytest
from harness import read
from interrupted import (
    ALWAYS,
    AT_ONCE,
    BODIES,
    ENDLESS,
    RESUME,
    STOPPED,
    STREAMING,
    assert_nothing_wrong,
    assert_same_folder,
    assert_stopped,
    prepare,
    step_of,
)


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


def has_stepped(out, rows=3):
    series = out / "series.csv"
    return lambda _: series.exists() and series.read_text().count("\n") > rows


@pytest.mark.parametrize(
    ("cause", "ranks"),
    [("SIGUSR1", 1), ("SIGUSR1", 3), ("SIGTERM", 1), ("SIGINT", 1), ("SIGHUP", 1), ("the file STOP", 2)],
)
def test_a_running_job_is_asked_to_stop(cpu, out, cause, ranks):
    with cpu.start(*ENDLESS, "-o", "out", ranks=ranks) as job:
        job.wait(has_stepped(out))
        if cause.startswith("SIG"):
            job.process.send_signal(getattr(signal, cause))
        else:
            (out / "STOP").touch()
        assert_stopped(job.wait(), out, cause)
    end = {**BODIES, "steps": step_of(out / "checkpoint.h5") + 2}
    assert_same_folder(cpu(*RESUME, **end).folder, cpu(**end).folder)


def test_the_file_outranks_a_signal(cpu, out):
    with cpu.start(*ENDLESS, "-o", "out") as job:
        job.wait(has_stepped(out))
        job.process.send_signal(signal.SIGSTOP)
        (out / "STOP").touch()
        job.process.send_signal(signal.SIGUSR1)
        job.process.send_signal(signal.SIGCONT)
        outcome = job.wait()
    assert_stopped(outcome, out, "SIGUSR1" if (out / "STOP").exists() else "the file STOP")


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_a_signal_to_mpirun_leaves_a_sound_checkpoint(cpu, out, number):
    with cpu.start(*ENDLESS, "-o", "out", *ALWAYS, ranks=2) as job:
        job.wait(lambda _: (out / "checkpoint_previous.h5").exists())
        job.process.send_signal(number)
        job.wait()
    end = {**BODIES, "steps": max(map(step_of, out.glob("checkpoint*.h5"))) + 2}
    rest = cpu(*RESUME, **end)
    assert f"Resuming from step {end['steps'] - 2}." in rest.err
    assert not rest.lines("warning")
    assert_same_folder(rest.folder, cpu(**end).folder)


def test_an_ignored_signal_stays_ignored(cpu, out):
    with cpu.start(*ENDLESS, "-o", "out", prefix=["env", "--ignore-signal=HUP,INT"]) as job:
        job.wait(has_stepped(out))
        job.process.send_signal(signal.SIGHUP)
        job.process.send_signal(signal.SIGINT)
        rows = (out / "series.csv").read_text().count("\n")
        assert job.wait(has_stepped(out, rows + 50)).code is None
        job.process.terminate()
        assert_stopped(job.wait(), out, "SIGTERM")


def test_a_second_ctrl_c_ends_the_job_at_once(launcher, out):
    slow = launcher("standin")
    slow.environment = slow.environment | {"STANDIN_SLOW": str(10**8)}
    with slow.start(*ENDLESS, "-o", "out") as job:
        job.wait(lambda outcome: "share" in outcome.err)
        job.process.send_signal(signal.SIGINT)
        assert job.wait(lambda outcome: "second Ctrl-C" in outcome.err).code is None
        job.process.send_signal(signal.SIGINT)
        assert job.wait().code == -signal.SIGINT


def test_a_cheap_checkpoint_comes_unasked(cpu, out):
    with cpu.start(*ENDLESS, "series_every=0", "-o", "out") as job:
        assert job.wait(lambda _: (out / "checkpoint.h5").exists()).code is None


@pytest.mark.parametrize("name", ["paths", "rbf", *STREAMING])
def test_a_job_ends_under_the_shortest_limit(device, tmp_path, out, name):
    """Each run takes one batch or one fit, with another number of ranks than the last."""
    job = prepare(tmp_path, name)
    job += ["--max-memory", "1M"] * (device.backend == "cuda" and name == "paths")
    whole = device(*job)
    for runs in range(60):
        outcome = device(*job, *RESUME, *AT_ONCE, ranks=(1, 2, 1, 3)[runs % 4] if runs < 6 else 1)
        if outcome.code != STOPPED:
            break
        assert_stopped(outcome, out)
        assert not outcome.lines("warning")
        assert_nothing_wrong(out, whole.folder)
    assert runs > 2
    assert_same_folder(outcome.folder, whole.folder)


@pytest.mark.parametrize("name", ["rbf", "dense rbf"])
def test_a_finished_fit_is_kept(cpu, tmp_path, name):
    job = [*prepare(tmp_path, name, with_variance=0), *RESUME]
    while "Fitted" not in (outcome := cpu(*job, *AT_ONCE)).err:
        assert outcome.code == STOPPED
    rest = cpu(*job, "-v")
    assert rest.code == 0
    assert not re.search("[Ii]teration|Fitted", rest.err)


@pytest.mark.parametrize("name", ["fft", "local rbf"])
@pytest.mark.parametrize(
    "damage",
    [lambda data: data[:20_000], lambda data: data[:20_000] + bytes(8) + data[20_008:]],
    ids=["short", "changed"],
)
def test_damaged_values_are_not_trusted(cpu, tmp_path, out, name, damage):
    job, values = prepare(tmp_path, name), out / "checkpoint.values"
    for ranks in (2, 1):
        assert_stopped(cpu(*job, *RESUME, *AT_ONCE, ranks=ranks), out)
    values.write_bytes(damage(values.read_bytes()))
    rest = cpu(*job, *RESUME)
    assert "starts again" in rest.lines("warning")[0]
    assert_same_folder(rest.folder, cpu(*job).folder)


def test_values_that_do_not_go_with_the_checkpoint_are_not_trusted(cpu, tmp_path, out):
    job = prepare(tmp_path, "fft")
    assert_stopped(cpu(*job, *RESUME, *AT_ONCE), out)
    early = (out / "checkpoint.values").read_bytes()
    for option in ("--overwrite", "--resume"):
        assert cpu(*job, "-o", "out", option, *AT_ONCE).code == STOPPED
    (out / "checkpoint.values").write_bytes(early)
    rest = cpu(*job, *RESUME)
    assert "starts again" in rest.lines("warning")[0]
    assert_same_folder(rest.folder, cpu(*job).folder)


@pytest.mark.parametrize(
    ("limit", "interval"), [("900s", "1.5h"), ("10m", "00:10:00"), ("1-00:00:00", "48:00:00")]
)
def test_long_times_do_not_interrupt(cpu, limit, interval):
    outcome = cpu("-v", "--max-walltime", limit, "--checkpoint-every", interval, **BODIES, steps=3)
    assert outcome.code == 0
    assert "checkpoint" not in outcome.err


def test_short_and_bad_times(cpu, out):
    assert cpu("-v", *ALWAYS, **BODIES, steps=4, series_every=1).err.count("Wrote checkpoint.h5") == 3
    assert_stopped(cpu(*ENDLESS, "-o", "out", "--max-walltime", "0-00:00:00"), out)
    assert "workload=nbody\n" in read(out / "checkpoint.h5")["run@job"]
    for option, text in [
        ("--max-walltime", "90"),
        ("--max-walltime", "10:00"),
        ("--checkpoint-every", "-1s"),
    ]:
        cpu(*ENDLESS, option, text).assert_error(option, text)
