"""Launching simgpu-mpi as a user would, and reading what it leaves."""

import os
import re
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryFile
from typing import BinaryIO

import h5py
import numpy as np
import pytest

ROOT = Path(__file__).resolve().parents[2]
DATA = Path(os.environ.get("SIMGPU_TEST_DATA", ROOT.parent / "shared" / "data"))
MPIRUN = "mpirun --oversubscribe --bind-to none"
RANKS = [1, 2, 3, 4]
ENVIRONMENT = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_btl": "self,vader",
    "OMPI_MCA_mpi_yield_when_idle": "1",
    "OMPI_MCA_odls_base_sigkill_timeout": "0",
    # A search for PCI devices would take half of a short job's time.
    "HWLOC_COMPONENTS": "-linuxio",
    "HWLOC_PLUGINS_PATH": "/dev/null",
    "OMP_NUM_THREADS": "1",
    "NCCL_SOCKET_IFNAME": "lo",
    "NCCL_IB_DISABLE": "1",
}


def public(name):
    """A file of other people's data, which is not part of this repository."""
    if not (DATA / name).exists():
        pytest.skip(f"{DATA / name} is absent")
    return DATA / name


def write(path, **contents):
    """An input file: scalars and text become attributes, and the rest datasets."""
    with h5py.File(path, "w") as file:
        for name, value in contents.items():
            (file.attrs if np.isscalar(value) else file)[name] = value
    return path


def read(path):
    """Everything in a file: datasets by path, and attributes as "group@name"."""
    contents = {}

    def take(name, item):
        if isinstance(item, h5py.Dataset):
            contents[name] = item[()]
        else:
            for key, child in item.items():
                take(f"{name}/{key}".lstrip("/"), child)
        contents.update({f"{name}@{key}": value for key, value in item.attrs.items()})

    with h5py.File(path) as file:
        take("", file)
    return contents


def assert_same_bits(first, second, ignore=("run@",)):
    names = [{name for name in side if not name.startswith(ignore)} for side in (first, second)]
    assert names[0] == names[1]
    for name in names[0]:
        assert np.asarray(first[name]).tobytes() == np.asarray(second[name]).tobytes(), name


@dataclass
class Outcome:
    code: int
    out: str
    err: str
    place: Path

    @property
    def folder(self):
        assert self.code == 0, self.err
        return self.place / self.out.rstrip("\n")

    @property
    def result(self):
        return read(self.folder / "result.h5")

    def lines(self, kind):
        return [line for line in self.err.splitlines() if line.startswith(f"simgpu-mpi: {kind}:")]

    def assert_error(self, *words, code=2):
        assert self.code == code, self.err
        assert self.out == ""
        (message,) = self.lines("error")
        for word in words:
            assert word in message, message


@dataclass
class Background:
    """A running job, which leads a session of its own."""

    process: subprocess.Popen
    out: BinaryIO
    err: BinaryIO
    place: Path

    @property
    def outcome(self):
        """So far; its code is None while the job runs."""
        code = self.process.poll()
        texts = (os.pread(file.fileno(), 1 << 24, 0) for file in (self.out, self.err))
        return Outcome(code, *(text.decode(errors="replace") for text in texts), self.place)

    def wait(self, condition=lambda outcome: False):
        """Until the condition holds or the job ends."""
        deadline = time.monotonic() + 240
        while (outcome := self.outcome).code is None and not condition(outcome):
            assert time.monotonic() < deadline, outcome.err
            time.sleep(0.002)
        return outcome

    def members(self):
        for path in Path("/proc").glob("[0-9]*"):
            with suppress(OSError):
                if os.getsid(int(path.name)) == self.process.pid and (path / "cmdline").read_bytes():
                    yield int(path.name)

    def kill(self):
        """SIGKILL for the launcher and every rank."""
        while members := list(self.members()):
            for member in members:
                with suppress(ProcessLookupError):
                    os.kill(member, signal.SIGKILL)
            time.sleep(0.002)
        self.process.kill()
        self.process.wait()


@dataclass
class Launcher:
    """Runs jobs in one folder, on one kind of machine."""

    build: Path
    place: Path
    options: list = field(default_factory=list)
    environment: dict = field(default_factory=dict)
    backend: str = "cpu"
    mpirun: str = MPIRUN
    program: str = "simgpu-mpi"

    def command(self, arguments, ranks, each):
        program = [str(self.build / self.program), *self.options, *map(str, arguments)]
        if ranks == 1 and not each:
            return program
        # A host id of its own lets each rank use NCCL on a shared card.
        each = each or [{}] * ranks
        command = self.mpirun.split()
        for rank, settings in enumerate(each):
            variables = [
                f"{name}={value}" for name, value in {"NCCL_HOSTID": f"host{rank}", **settings}.items()
            ]
            command += ["-np", "1", "env", *variables, *program, ":"]
        return command[:-1]

    def setting(self):
        session = self.place.with_name(self.place.name + "-mpi")
        session.mkdir(exist_ok=True)
        variables = {**os.environ, **ENVIRONMENT, "OMPI_MCA_orte_tmpdir_base": str(session)}
        return {"cwd": self.place, "env": variables | self.environment, "stdin": subprocess.DEVNULL}

    def __call__(self, *arguments, ranks=1, each=None, prefix=(), **parameters):
        """`each` lists environment settings, one dictionary a rank."""
        words = [*arguments, *(f"{name}={value}" for name, value in parameters.items())]
        done = subprocess.run(
            ["timeout", "-k", "5", "240", *prefix, *self.command(words, ranks, each)],
            **self.setting(),
            capture_output=True,
            text=True,
            errors="replace",
            check=False,
        )
        return Outcome(done.returncode, done.stdout, done.stderr, self.place)

    @contextmanager
    def start(self, *arguments, ranks=1, prefix=("env", "--default-signal")):
        """A job in the background, which is killed if it outlasts the block."""
        setting = self.setting()
        # A killed mpirun would leave its shared memory in /dev/shm.
        setting["env"]["OMPI_MCA_btl_vader_backing_directory"] = setting["env"]["OMPI_MCA_orte_tmpdir_base"]
        with TemporaryFile() as out, TemporaryFile() as err:
            command = [*prefix, *self.command(arguments, ranks, None)]
            process = subprocess.Popen(command, **setting, stdout=out, stderr=err, start_new_session=True)
            job = Background(process, out, err, self.place)
            try:
                yield job
            finally:
                job.kill()


def case(kind, *values, marks=()):
    """Parameters that start with a kind of machine, and are marked if it needs a card."""
    return pytest.param(
        kind, *values, marks=[*marks, *([pytest.mark.gpu] if "gpu" in kind or kind == "nccl" else [])]
    )


def machines(**ranks):
    """Repeats a test with each `kind` of machine, on each of its numbers of `ranks`."""
    return pytest.mark.parametrize(
        ("kind", "ranks"), [case(kind, count) for kind, counts in ranks.items() for count in counts]
    )


def saved(cpu, *arguments, **parameters):
    outcome = cpu(*arguments, "--save-input", "saved.h5", "--overwrite", **parameters)
    assert outcome.code == 0, outcome.err
    return read(cpu.place / "saved.h5")


def memory(outcome):
    """The bytes that start-up announces for each working rank."""
    assert outcome.code == 0, outcome.err
    units = ["bytes", "KiB", "MiB", "GiB", "TiB"]
    sizes = re.findall(r"rank \d+ .*memory ([\d.]+) (\w+)", outcome.err)
    return [float(number) * 1024 ** units.index(unit) for number, unit in sizes]


def plot(*arguments, check=False):
    command = [sys.executable, ROOT / "job_scripts" / "plot.py", *arguments]
    return subprocess.run(command, capture_output=True, text=True, check=check)
