"""What every workload's cases are made of: a rate, a baseline, and ways to measure them."""

import functools
import statistics
import subprocess
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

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


def mpirun(ranks: int, pinned: bool) -> list[object]:
    return ["mpirun", "--oversubscribe", "--bind-to", "core" if pinned else "none", "-np", ranks]


class Bench:
    def __init__(self, build: Path, repeats: int) -> None:
        self.build, self.repeats = build, repeats
        self.has_gpu = "no GPU" not in output_of(build / "simgpu-mpi", "--info")

    def launch(self, arguments: str, folder: str, ranks: int = 1) -> None:
        launcher = mpirun(ranks, pinned="--threads 1" in arguments)
        output_of(*launcher, self.build / "simgpu-mpi", "-q", "-o", folder, *arguments.split())

    def job(self, arguments: str, ranks: int = 1, repeats: int | None = None) -> Callable[[], float]:
        """The median of /run's rate. It is measured once, however often it is asked for."""

        def once() -> float:
            with tempfile.TemporaryDirectory() as folder:
                self.launch(arguments, folder, ranks)
                with h5py.File(Path(folder) / "result.h5") as result:
                    return float(result["run"].attrs["rate"])

        return functools.cache(lambda: statistics.median(once() for _ in range(repeats or self.repeats)))

    def program(self, name: str) -> Path:
        return self.build / "tests/benchmarks" / f"baseline_{name}"

    def baseline(self, name: str, *arguments: object) -> Callable[[], float]:
        return functools.cache(lambda: float(output_of(self.program(name), *arguments)))
