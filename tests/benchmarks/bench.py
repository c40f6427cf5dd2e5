"""What every workload's cases are made of: a rate, a baseline, and ways to measure them."""

import functools
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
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
        return functools.cache(lambda: float(output_of(self.program(name), *arguments)))
