"""The package of the checkout, on the library of a build folder."""

import importlib
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pytest

ROOT = Path(__file__).resolve().parents[2]
sys.path[:0] = [str(ROOT / "python")]
sys.path.append(str(ROOT / "tests" / "jobs"))
SKIPPED = 77


def pytest_addoption(parser):
    parser.addoption("--build", type=Path, default=Path("build"), help="the build folder")


def pytest_configure(config):
    from harness import ENVIRONMENT

    os.environ.update(
        ENVIRONMENT,
        SIMGPU_LIBRARY=str(config.option.build.resolve() / "libsimgpu.so"),
        PYTHONPATH=os.pathsep.join(filter(None, [str(ROOT / "python"), os.environ.get("PYTHONPATH")])),
        XLA_PYTHON_CLIENT_PREALLOCATE="false",
        JAX_ENABLE_X64="1",
    )
    if config.option.markexpr != "gpu":
        os.environ.update(SIMGPU_BACKEND="cpu", JAX_PLATFORMS="cpu")
    elif "no GPU" in subprocess.getoutput(f"'{config.option.build}/simgpu-mpi' --info"):
        pytest.exit("there is no GPU", returncode=SKIPPED)


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))


@pytest.fixture
def build(request):
    return Path(os.environ["SIMGPU_LIBRARY"]).parent


@pytest.fixture
def program(build, tmp_path):
    """The program, on the device that the package has."""
    from harness import Launcher

    return Launcher(build, tmp_path)


@pytest.fixture
def python(build, tmp_path):
    """Runs a script in a process of its own, or under mpirun, and gives what it printed."""
    from harness import Launcher

    def run(script, *arguments, ranks=1, code=0, **environment):
        if isinstance(script, str):
            (tmp_path / "script.py").write_text(script)
            script = "script.py"
        launcher = Launcher(
            Path(sys.executable).parent, tmp_path, [], environment, program=Path(sys.executable).name
        )
        outcome = launcher(script, *arguments, ranks=ranks)
        assert outcome.code == code, outcome.out + outcome.err
        return outcome

    return run


@pytest.fixture(params=["cpu", pytest.param("gpu", marks=pytest.mark.gpu)])
def device(request):
    """The test also runs in the session that has a card."""
    return request.param


@dataclass
class Library:
    make: Any
    to_host: Any

    def back(self, result, like):
        """A result as NumPy's, once it is seen to be of the input's kind and on its device."""
        assert type(result) is type(like)
        assert result.__dlpack_device__() == like.__dlpack_device__()
        return self.to_host(result)


def library_named(name):
    if name.startswith("numpy"):
        return Library(np.asarray, np.asarray)
    module = pytest.importorskip(name.partition("-")[0])
    if name.startswith("torch"):
        place = "cuda" if name.endswith("card") else "cpu"
        return Library(lambda x: module.as_tensor(np.array(x), device=place), lambda x: x.cpu().numpy())
    if name.startswith("jax"):
        return Library(importlib.import_module("jax.numpy").asarray, np.asarray)
    return Library(module.asarray, module.asnumpy if name == "cupy" else np.from_dlpack)


ON_CARD = ["numpy-card", "cupy", "torch-card", "jax-card"]


@pytest.fixture(
    params=["numpy", "array_api_strict", "torch", "jax"]
    + [pytest.param(name, marks=pytest.mark.gpu) for name in ON_CARD]
)
def library(request):
    return library_named(request.param)
