"""The Slurm scripts as they are, but for their sizes."""

import csv
import sys

import pytest
from harness import assert_same_bits, read
from hosts import wait_for
from runs import (
    BODIES,
    ENDLESS,
    FAST_MBITS,
    FINITE,
    SCRIPTS,
    SLOW_MBITS,
    assert_fault_ends_the_ranks,
    cut_a_link,
    kill_a_rank,
    wait_until_stepping,
)

SIZES = ["--nodes=3", "--ntasks-per-node=1", "--cpus-per-task=1"]
REQUEUE = SCRIPTS / "slurm_requeue.sh"


def test_the_gpu_script_has_a_rank_for_each_gpu(hosts, slurm, program, alone):
    """The stand-in module shows one card on each host."""
    job = [*BODIES, "steps=5", "--balance", "even", "--backend", "cuda"]
    hosts.environment["SIMGPU_MODULE_PATH"] = str(program.parent / "tests/standin")
    number = slurm.submit(SCRIPTS / "slurm_gpu.sh", *job, "-o", "a run")
    assert slurm.wait(number)["JobState"] == "COMPLETED"
    result = read(hosts.folder / "a run/result.h5")
    assert result["run@backends"].split(",") == ["standin"] * 8
    assert_same_bits(result, alone(*job))


def test_the_cpu_script_stops_with_75_and_a_second_job_goes_on(hosts, slurm, alone):
    job = [SCRIPTS / "slurm_cpu.sh", *FINITE, "-o", "run", "--resume"]
    hosts.limit(SLOW_MBITS)
    number = slurm.submit(*SIZES, *job)
    wait_until_stepping(hosts.folder / "run")
    hosts.run("scancel", "--signal=USR1", number)
    assert slurm.wait(number)["ExitCode"] == "75:0"
    hosts.limit(FAST_MBITS)
    assert slurm.wait(slurm.submit(*SIZES, "--nodes=2", *job))["JobState"] == "COMPLETED"
    assert_same_bits(read(hosts.folder / "run/result.h5"), alone(*FINITE))


def test_a_job_near_its_limit_requeues_itself_and_finishes(hosts, slurm, alone):
    hosts.limit(SLOW_MBITS)
    number = slurm.submit(*SIZES, REQUEUE, *FINITE)
    folder = hosts.folder / f"simgpu-{number}.out"
    wait_until_stepping(folder)
    hosts.run("scontrol", "update", f"JobId={number}", "TimeLimit=4")  # so Slurm's own warning is due
    wait_for(lambda: slurm.show(number)["Restarts"] == "1", "the requeue")
    assert not (folder / "result.h5").exists()
    hosts.run("scontrol", "update", f"JobId={number}", "TimeLimit=60")
    hosts.limit(FAST_MBITS)
    shown = slurm.wait(number)
    assert (shown["JobState"], shown["Restarts"]) == ("COMPLETED", "1")
    assert slurm.log(number).count("Exit 75") == 1
    assert_same_bits(read(folder / "result.h5"), alone(*FINITE))
    assert (folder / "series.csv").read_bytes() == (hosts.folder / "alone/series.csv").read_bytes()


def test_a_cancelled_job_is_not_requeued(hosts, slurm):
    number = slurm.submit(*SIZES, REQUEUE, *ENDLESS, "-o", "run")
    wait_until_stepping(hosts.folder / "run")
    hosts.run("scancel", number)
    shown = slurm.wait(number)
    assert (shown["JobState"], shown["Restarts"]) == ("CANCELLED", "0")


def test_a_job_stopped_by_the_file_is_not_requeued(hosts, slurm):
    number = slurm.submit(*SIZES, REQUEUE, *ENDLESS, "-q", "-o", "run")
    wait_until_stepping(hosts.folder / "run")
    (hosts.folder / "run/STOP").touch()
    shown = slurm.wait(number)
    assert (shown["ExitCode"], shown["Restarts"]) == ("75:0", "0")
    assert (hosts.folder / "run/checkpoint.h5").exists()


def test_a_crash_at_the_start_is_tried_again(hosts, slurm, program):
    """The hosts' folder comes first on PATH."""
    crash = '[ "$SLURM_STEP_ID" = 0 ] && kill -SEGV $$'
    (hosts.folder / "simgpu-mpi").write_text(f'#!/bin/sh\n{crash}\nexec "{program}" "$@"\n')
    (hosts.folder / "simgpu-mpi").chmod(0o755)
    number = slurm.submit(*SIZES, REQUEUE, *BODIES, "steps=5", "-o", "run")
    assert slurm.wait(number)["JobState"] == "COMPLETED"
    assert slurm.log(number).count("crashed before the job began") == 1
    assert read(hosts.folder / "run/result.h5")["@step"] == 5


def test_bad_input_is_not_requeued(slurm):
    shown = slurm.wait(slurm.submit(*SIZES, REQUEUE, *BODIES, "stepz=1"))
    assert (shown["ExitCode"], shown["Restarts"]) == ("2:0", "0")


def test_a_killed_rank_ends_the_job(hosts, slurm):
    number = slurm.submit(*SIZES, REQUEUE, *ENDLESS, "-o", "run")
    wait_until_stepping(hosts.folder / "run")
    assert_fault_ends_the_ranks(hosts, kill_a_rank, seconds=30)
    shown = slurm.wait(number)
    assert (shown["JobState"], shown["Restarts"]) == ("FAILED", "0")


def test_a_cut_link_ends_the_job(hosts, slurm):
    number = slurm.submit(*SIZES, SCRIPTS / "slurm_cpu.sh", *ENDLESS, "-o", "run")
    wait_until_stepping(hosts.folder / "run")
    assert_fault_ends_the_ranks(hosts, cut_a_link, seconds=120)
    assert slurm.wait(number)["JobState"] == "NODE_FAIL"


@pytest.mark.parametrize("backend", ["cpu", "cuda"])
def test_a_sweep_is_submitted(hosts, slurm, program, backend):
    hosts.environment["SIMGPU_MODULE_PATH"] = str(program.parent / "tests/standin")
    sweep = ["nbody", "--ranks=1,3", "--ranks-per-node=2", "--scale=1e-6", "--copies", f"--backend={backend}"]
    number = hosts.run(sys.executable, "-B", SCRIPTS / "scaling.py", *sweep, "--submit=--parsable").strip()
    folder = hosts.folder / "scaling.out"
    assert slurm.wait(number)["JobState"] == "COMPLETED", (folder / "slurm.log").read_text()
    assert len(list(csv.DictReader((folder / "scaling.csv").read_text().splitlines()))) == 6
    assert (folder / "scaling.png").exists()
