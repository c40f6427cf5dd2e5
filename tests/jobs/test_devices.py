"""Binding ranks to devices, mixing them, and failing."""

import re

import pytest
from gravity import cloud, direct_sum, errors
from harness import assert_same_bits, write


@pytest.fixture
def job(tmp_path):
    return write(tmp_path / "job.h5", **cloud(1500, tracers=0.1), softening=0.05, dt=0.01, steps=3)


@pytest.mark.sanitize
@pytest.mark.parametrize(("precision", "tolerance"), [("f64", 1e-12), ("f32", 1e-5)])
def test_gpu_and_cpu_ranks_work_together(auto, job, precision, tolerance):
    outcome = auto(job, "--balance", "even", precision=precision, ranks=3)
    result = outcome.result
    assert (result["run@backends"], result["run@comm"]) == (f"{auto.backend},cpu,cpu", "mpi")
    assert "No GPU for rank 1 and 1 more: other ranks have every GPU" in outcome.err
    assert "repeats bit for bit only with --balance even" in outcome.err
    assert (
        errors(result["acceleration"], direct_sum(result["position"], result["mass"], 0.05)[0]).max()
        < tolerance
    )
    assert_same_bits(result, auto(job, "--balance", "even", precision=precision, ranks=3).result)


def test_the_environment_chooses_by_rank_and_the_option_outranks_it(auto, job):
    each = [{"SIMGPU_BACKEND": "cpu"}, {"SIMGPU_BACKEND": "GPU"}]
    assert auto(job, each=each).result["run@backends"] == f"cpu,{auto.backend}"
    assert auto(job, "--backend", "cpu", each=each).result["run@backends"] == "cpu,cpu"
    auto(job, each=[{}, {"SIMGPU_BACKEND": "opencl"}]).assert_error("SIMGPU_BACKEND", "opencl")


def test_a_small_job_runs_on_one_rank(auto, tmp_path):
    outcome = auto(write(tmp_path / "in.h5", **cloud(3)), ranks=3)
    assert (outcome.result["run@ranks"], outcome.result["run@working_ranks"]) == (3, 1)
    assert outcome.err.count("idle") == 2


def test_a_first_rank_may_sit_out_while_another_speaks(auto, tmp_path):
    path = write(tmp_path / "in.h5", **cloud(5))
    outcome = auto(path, each=[{"SIMGPU_BACKEND": "cpu", "SIMGPU_CPU_LEVEL": "baseline"}, {}])
    assert re.search("rank 0 on .*idle", outcome.err)
    assert outcome.err.count("Done in") == 1
    assert_same_bits(outcome.result, auto(path).result)


def test_a_busy_gpu_keeps_a_small_job_to_itself(launcher, tmp_path):
    outcome = launcher("auto-standin")(
        write(tmp_path / "in.h5", **cloud(3)), each=[{"STANDIN_SLOW": 5000}, {}, {}]
    )
    assert outcome.result["run@working_ranks"] == 1


def test_a_slow_gpu_gets_a_small_share(launcher, tmp_path):
    outcome = launcher("auto-standin")(
        write(tmp_path / "in.h5", **cloud(12000)), each=[{"STANDIN_SLOW": 30000}, {}]
    )
    assert float(re.search(r"stand-in\): share ([\d.]+)%", outcome.err)[1]) < 40
    assert "mixed kinds" in outcome.err


def test_no_gpu_is_explained(launcher, job, tmp_path):
    auto = launcher("auto-standin")
    assert "the stand-in has no cards" in auto(job, each=[{"STANDIN_CARDS": 0}]).err
    missing = [{"SIMGPU_MODULE_PATH": tmp_path}]
    assert "there is no " in auto(job, each=missing).err
    auto(job, "--backend", "cuda", each=missing).assert_error("no GPU", "libsimgpu-cuda.so")
    assert "another version" in auto(job, each=[{"STANDIN_VERSION": 3}]).err


@pytest.mark.parametrize("rank", [0, 1])
def test_a_link_that_cannot_connect_gives_way_to_mpi(launcher, cpu, job, rank):
    run, each = launcher("standin"), [{"STANDIN_CARDS": 2, "STANDIN_BAD_LINK": rank}] * 2
    outcome = run(job, each=each)
    (warning,) = outcome.lines("warning")
    assert "NCCL cannot connect" in warning
    assert (outcome.result["run@comm"], outcome.result["run@backends"]) == ("mpi", "standin,standin")
    assert_same_bits(outcome.result, cpu(job).result)
    run(job, "--comm", "nccl", each=each).assert_error("no route", "--comm mpi", code=1)


@pytest.mark.gpu
@pytest.mark.parametrize(("settings", "comm"), [({}, "nccl"), ({"NCCL_NET": "absent"}, "mpi")])
def test_nccl_is_tried_before_it_is_trusted(launcher, job, settings, comm):
    each = [{"NCCL_HOSTID": f"pretend{rank}", **settings} for rank in range(2)]
    outcome = launcher("auto-gpu")(job, "--backend", "cuda", "--balance", "even", each=each)
    assert (outcome.result["run@comm"], outcome.result["run@backends"]) == (comm, "cuda,cuda")
    assert_same_bits(outcome.result, launcher("gpu")(job).result)


def test_a_gpu_that_does_not_start(launcher, job):
    auto, each = launcher("auto-standin"), [{"STANDIN_FAIL_AFTER": 0}, {}]
    outcome = auto(job, each=each)
    assert outcome.result["run@backends"] == "cpu,cpu"
    assert "told to fail" in outcome.lines("warning")[0]
    auto(job, "--backend", "cuda", each=each).assert_error("rank 0", "told to fail", code=1)


@pytest.mark.parametrize("kernels", [1, 9, 16, 24, 35])
def test_a_failure_on_one_rank_reaches_all(launcher, job, tmp_path, kernels):
    launcher("standin")(job, each=[{}, {}, {"STANDIN_FAIL_AFTER": kernels}]).assert_error(
        "told to fail", code=1
    )
    assert not list(tmp_path.glob("*/result.h5"))


@pytest.mark.gpu
def test_a_shared_card_exchanges_through_mpi(launcher, job):
    auto = launcher("auto-gpu")
    each = [{"CUDA_VISIBLE_DEVICES": 0}] * 2
    assert auto(job, "--backend", "cuda", "--balance", "even", each=each).result["run@comm"] == "mpi"
    assert auto(job).result["run@comm"] == "nccl"


def test_numbers_that_overflow_stop_the_run(run, job):
    run(job, dt=1e308, ranks=2).assert_error("step 1", "range", code=1)
