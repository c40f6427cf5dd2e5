import sys
import tempfile
from pathlib import Path

import pytest
from hosts import Hosts, why_no_hosts
from slurm import Slurm, why_no_slurm

sys.path.append(str(Path(__file__).resolve().parents[1] / "jobs"))

SKIPPED = 77


def pytest_addoption(parser):
    parser.addoption("--build", type=Path, default=Path("build"), help="the build folder")


def pytest_sessionfinish(session, exitstatus):
    if exitstatus == 0 and "passed" not in session.config.pluginmanager.get_plugin("terminalreporter").stats:
        session.exitstatus = SKIPPED


@pytest.fixture
def program(request):
    return request.config.option.build.resolve() / "simgpu-mpi"


@pytest.fixture
def hosts(program):
    """Three of them. Their folder has a short path, because sockets go in it."""
    if reason := why_no_hosts():
        pytest.skip(reason)
    with tempfile.TemporaryDirectory() as folder, Hosts(3, Path(folder)) as made:
        made.environment["SIMGPU_BUILD"] = str(program.parent)
        made.environment["PATH"] = f"{folder}:{program.parent}:{made.environment['PATH']}"
        yield made
        for log in sorted(made.folder.glob("slurm-*.out")) + sorted(made.folder.glob("slurm/*.log")):
            print(f"{log.name}:\n{log.read_text()}")  # shown if the test failed


@pytest.fixture
def slurm(hosts):
    if reason := why_no_slurm():
        pytest.skip(reason)
    return Slurm(hosts)


@pytest.fixture
def alone(hosts, program):
    """The result of an unbroken run on one rank."""
    from harness import read

    def run(*job):
        hosts.run(program, *job, "-o", "alone", environment={"OMPI_MCA_ess_singleton_isolated": "1"})
        return read(hosts.folder / "alone/result.h5")

    return run
