"""What every workload's cases are made of: a rate, a baseline, and ways to measure them."""

import functools
import importlib.util
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import h5py


@dataclass(frozen=True)
class Case:
    name: str
    rate: Callable[[], float]
    baseline_name: str
    baseline: Callable[[], float]


class Missing(Exception):
    """A peer is not installed, so its cell is skipped."""


def require(*modules: str) -> None:
    if not all(importlib.util.find_spec(module) for module in modules):
        raise Missing


@functools.cache
def peer_numbers(module: str, function: str, *arguments: object) -> list[float]:
    """From peers.py, in a process of its own, as peers keep the card's memory."""
    require(module)
    command = [sys.executable, str(Path(__file__).with_name("peers.py")), function, *map(str, arguments)]
    lines = subprocess.check_output(
        command, text=True, env=os.environ | {"XLA_PYTHON_CLIENT_PREALLOCATE": "false"}
    )
    return [float(word) for word in lines.splitlines()[-1].split()]


def peer(module: str, function: str, *arguments: object, which: int = 0) -> Callable[[], float]:
    return lambda: peer_numbers(module, function, *arguments)[which]


def output_of(*command: object) -> str:
    return subprocess.run(
        [str(word) for word in command], stdout=subprocess.PIPE, text=True, check=True
    ).stdout


def median_seconds(work: Callable[[], object], runs: int = 3) -> float:
    """After one more run, which warms up."""
    seconds = []
    for _ in range(runs + 1):
        start = time.perf_counter()
        work()
        seconds.append(time.perf_counter() - start)
    return statistics.median(seconds[1:])


def seconds_of(run: dict[str, Any]) -> float:
    """Those that a job's rate counts, from its /run."""
    return float(run["seconds_compute"] + run["seconds_comm"])


def mpirun(ranks: int, pinned: bool) -> list[object]:
    return ["mpirun", "--oversubscribe", "--bind-to", "core" if pinned else "none", "-np", ranks]


class Bench:
    def __init__(self, build: Path, repeats: int) -> None:
        self.build, self.repeats = build, repeats
        self.has_gpu = "no GPU" not in output_of(build / "simgpu-mpi", "--info")

    def launch(self, arguments: str, folder: str, ranks: int = 1) -> None:
        launcher = mpirun(ranks, pinned="--threads 1" in arguments)
        output_of(*launcher, self.build / "simgpu-mpi", "-q", "-o", folder, *arguments.split())

    def run(self, arguments: str, ranks: int = 1) -> dict[str, Any]:
        """The attributes of the job's /run."""
        with tempfile.TemporaryDirectory() as folder:
            self.launch(arguments, folder, ranks)
            with h5py.File(Path(folder) / "result.h5") as result:
                return dict(result["run"].attrs)

    def job(self, arguments: str, ranks: int = 1, repeats: int | None = None) -> Callable[[], float]:
        """The median of /run's rate. It is measured once, however often it is asked for."""
        rates = (float(self.run(arguments, ranks)["rate"]) for _ in range(repeats or self.repeats))
        return functools.cache(lambda: statistics.median(rates))

    def program(self, name: str) -> Path:
        return self.build / "tests/benchmarks" / f"baseline_{name}"

    def baseline(self, name: str, *arguments: object) -> Callable[[], float]:
        return functools.cache(lambda: float(self.output(name, *arguments)))

    def output(self, name: str, *arguments: object, launcher: Sequence[object] = ()) -> str:
        if not self.program(name).exists():
            raise Missing
        return output_of(*launcher, self.program(name), *arguments)

    def limit(self, resource: str, each: float) -> Callable[[], float]:
        """The card's measured ceiling (f32, f64, bytes or launches), over an item's counted need."""
        return lambda: float(self.output("ceilings", resource)) / each
