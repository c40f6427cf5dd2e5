"""Other MPIs, launchers, file systems and memory limits. tests/quirks plays those that this machine lacks."""

import errno
import re
import shutil

import h5py
import numpy as np
import pytest
from harness import MPIRUN, memory, saved, write
from interrupted import ALWAYS, AT_ONCE, BODIES, JOBS, RESUME, STOPPED, assert_same_folder, prepare
from test_hdf5_input import POSITION, linked

NOT_SUPPORTED = 524
SMALL = {**BODIES, "steps": 2}


@pytest.fixture
def quirky(launcher):
    def make(**quirks):
        run = launcher("cpu")
        run.environment = {f"QUIRK_{name.upper()}": str(value) for name, value in quirks.items()}
        run.environment["LD_PRELOAD"] = str((run.build / "tests" / "libquirks.so").resolve(strict=True))
        return run

    return make


@pytest.mark.mpich
@pytest.mark.parametrize("method", [{}, {"method": "tree"}, {"integrator": "hermite"}], ids=str)
def test_a_fault_on_one_rank_reaches_the_other(cpu, tmp_path, method):
    position = np.random.default_rng(0).random((300, 3))
    position[299] = position[298]
    job = write(tmp_path / "in.h5", workload="nbody", position=position, mass=1, dt=1e-4, steps=2, **method)
    outcome = cpu(job, ranks=2)
    assert outcome.code in (1, 2)
    assert re.search("298 and 299|299 and 298", outcome.lines("error")[0])


@pytest.mark.mpich
@pytest.mark.parametrize("name", JOBS)
def test_ranks_agree_through_a_checkpoint(cpu, tmp_path, name):
    job = prepare(tmp_path, name)
    assert cpu(*job, *RESUME, *AT_ONCE, ranks=2).code == STOPPED
    assert_same_folder(cpu(*job, *RESUME, ranks=2).folder, cpu(*job).folder)


@pytest.mark.mpich
def test_another_mpis_launcher_is_refused(cpu, tmp_path):
    cpu.mpirun = "mpiexec.mpich" if cpu.mpirun == MPIRUN else MPIRUN
    if not shutil.which(cpu.mpirun.split()[0]):
        pytest.skip("MPICH is not installed")
    cpu(**SMALL, ranks=2).assert_error("2 processes", "mpirun of")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("variables", "runs"),
    [
        ({"PMI_SIZE": "4", "PMI_RANK": "0"}, False),
        ({"SLURM_STEP_NUM_TASKS": "4", "SLURM_PROCID": "0"}, False),
        ({"SLURM_NTASKS": "4", "SLURM_PROCID": "0", "PBS_NP": "4"}, True),
        ({"SLURM_NTASKS": "4", "SLURM_STEP_NUM_TASKS": "1"}, True),
        ({"SLURM_STEP_NUM_TASKS": "4", "SLURM_PTY_PORT": "1"}, True),
    ],
    ids=["hydra", "srun", "batch script", "srun -n 1", "interactive"],
)
def test_one_process_runs_unless_it_is_one_of_several(cpu, variables, runs):
    cpu.environment = variables
    outcome = cpu(**SMALL)
    assert (outcome.code, "4 processes" in outcome.err) == ((0, False) if runs else (2, True)), outcome.err


@pytest.mark.parametrize("name", ["nbody", "fft", "spectrum", "project", "dense rbf"])
def test_nodes_with_stale_caches(cpu, quirky, tmp_path, name):
    job, nfs = prepare(tmp_path, name), quirky(nfs=1)
    resume = ("-o", "new/out", "--resume")
    assert nfs(*job, *resume, *AT_ONCE, ranks=3).code == STOPPED
    rest = nfs(*job, *resume, *ALWAYS, ranks=3)
    assert "Resuming from" in rest.err
    assert not rest.lines("warning")
    assert_same_folder(rest.folder, cpu(*job).folder)


@pytest.mark.parametrize("number", [NOT_SUPPORTED, errno.ENOLCK, errno.ENOSYS])
def test_a_file_system_without_locks(cpu, quirky, tmp_path, number):
    run = quirky(locks=number)
    got = saved(run, linked(tmp_path / "data"), ranks=2)
    assert np.array_equal(got["position"], POSITION)
    assert np.array_equal(got["velocity"], -POSITION)
    job = prepare(tmp_path, "nbody")
    assert run(*job, *RESUME, *AT_ONCE).code == STOPPED
    assert_same_folder(run(*job, *RESUME).folder, cpu(*job).folder)


def test_a_damaged_superblock_is_not_taken_for_a_lock(cpu, tmp_path):
    data = bytearray(write(tmp_path / "in.h5", **SMALL).read_bytes())
    data[8] = 99
    (tmp_path / "in.h5").write_bytes(data)
    cpu("in.h5").assert_error("in.h5 is damaged")


@pytest.mark.parametrize("file", ["in.h5", "b.h5"])
def test_a_file_that_is_being_written_is_refused(cpu, tmp_path, file):
    job = linked(tmp_path / "data")
    with h5py.File(job.with_name(file), "a"):
        cpu(job).assert_error(file, "open for writing" if file == "in.h5" else "cannot be read")


@pytest.mark.parametrize("number", [NOT_SUPPORTED, errno.ENOSYS, errno.EINVAL, errno.EOPNOTSUPP])
def test_a_file_system_that_cannot_reserve_space(cpu, quirky, number):
    assert_same_folder(quirky(fallocate=number)(**SMALL).folder, cpu(**SMALL).folder)
    quirky(fallocate=errno.EDQUOT)(**SMALL).assert_error("quota", code=1)


GIB = 1 << 30
GROUPS = {
    "version 1": ("4:memory:/job/step", "memory/job/memory.limit_in_bytes"),
    "version 2": ("0::/job/step", "job/memory.max"),
    "container": ("0::/", "memory.max"),
    "container of version 1": ("4:memory:/docker/elsewhere", "memory/memory.limit_in_bytes"),
}


@pytest.mark.parametrize("group", GROUPS)
def test_a_control_group_bounds_the_plan(quirky, tmp_path, group):
    line, limit = GROUPS[group]
    for file, text in {"proc/self/cgroup": line, f"sys/fs/cgroup/{limit}": GIB}.items():
        (tmp_path / file).parent.mkdir(parents=True)
        (tmp_path / file).write_text(f"{text}\n")
    run, job = quirky(root=tmp_path), {"workload": "rbf", "generate": "franke", "count": 45_000}
    assert sum(memory(run("--check", **job, ranks=2))) < GIB
    run("--check", **job, solver="dense").assert_error("GiB")
