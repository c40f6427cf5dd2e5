import functools
import subprocess
from pathlib import Path

import pytest
from harness import ENVIRONMENT, MPIRUN, RANKS, Launcher

SKIPPED = 77


def pytest_addoption(parser):
    parser.addoption("--build", type=Path, default=Path("build"), help="the build folder")
    parser.addoption("--mpirun", default=MPIRUN, help="the launcher of that build's MPI")


def pytest_sessionstart(session):
    if session.config.option.markexpr == "gpu":
        program = session.config.option.build / "simgpu-mpi"
        info = subprocess.run([program, "--info"], capture_output=True, text=True, check=True).stdout
        if "no GPU" in info:
            pytest.exit(info, returncode=SKIPPED)


@pytest.fixture(scope="session", autouse=True)
def model_cache(request, tmp_path_factory):
    """All workers share one cache of compiled models, which is not the user's."""
    base = tmp_path_factory.getbasetemp()
    folder = (base.parent if hasattr(request.config, "workerinput") else base) / "cache"
    folder.mkdir(exist_ok=True)
    ENVIRONMENT["XDG_CACHE_HOME"] = str(folder)


@pytest.fixture
def launcher(request, tmp_path):
    """Makes a Launcher for a kind of machine, with equal slices so that every rank takes part."""
    build = request.config.option.build.resolve()
    standin = {"SIMGPU_MODULE_PATH": str(build / "tests" / "standin")}
    even = ["--balance", "even"]
    kinds = {
        "cpu": ([*even, "--backend", "cpu"], {}, "cpu"),
        "standin": ([*even, "--backend", "cuda"], standin, "standin"),
        "gpu": ([*even, "--backend", "cuda", "--comm", "mpi"], {}, "cuda"),
        "nccl": ([*even, "--backend", "cuda", "--comm", "nccl"], {}, "cuda"),
        "auto-standin": ([], standin, "standin"),
        "auto-gpu": ([], {}, "cuda"),
    }
    return lambda kind: Launcher(build, tmp_path, *kinds[kind], request.config.option.mpirun)


def on_ranks(launcher, kind, ranks):
    return functools.partial(launcher(kind), ranks=ranks)


def on_card(*values):
    return pytest.param(*values, marks=pytest.mark.gpu)


@pytest.fixture
def cpu(launcher):
    return launcher("cpu")


@pytest.fixture(params=["cpu", "standin", on_card("gpu"), on_card("nccl")])
def run(request, launcher):
    """Each kind of device and exchange."""
    return launcher(request.param)


@pytest.fixture(params=["cpu", on_card("gpu")])
def device(request, launcher):
    """Each kind of real device, for jobs that are long or do not depend on the exchange."""
    return launcher(request.param)


@pytest.fixture
def twin(device, launcher):
    """Another kind of device or exchange, with the same bits as `device`."""
    return launcher("standin" if device.backend == "cpu" else "nccl")


@pytest.fixture(params=["auto-standin", on_card("auto-gpu")])
def auto(request, launcher):
    """A node with one GPU, and no options given."""
    return launcher(request.param)


@pytest.fixture(
    params=[("cpu", ranks) for ranks in RANKS]
    + [("standin", 3)]
    + [on_card(("gpu", ranks)) for ranks in RANKS]
    + [on_card(("nccl", ranks)) for ranks in RANKS[1:]],
    ids=lambda pair: f"{pair[0]}{pair[1]}",
)
def everywhere(request, launcher):
    """Each kind of device and exchange, on each number of ranks."""
    return on_ranks(launcher, *request.param)


@pytest.fixture(
    params=[("cpu", ranks) for ranks in RANKS] + [on_card(("gpu", ranks)) for ranks in RANKS],
    ids=lambda pair: f"{pair[0]}{pair[1]}",
)
def each_split(request, launcher):
    """Each kind of real device, on each number of ranks."""
    return on_ranks(launcher, *request.param)
