"""Runs ordinary jobs, and prints each rate beside a baseline measured in the same run."""

import argparse
import functools
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import h5py
import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

HERE = Path(__file__).resolve().parent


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


class Bench:
    def __init__(self, build: Path, repeats: int) -> None:
        self.build, self.repeats = build, repeats
        self.has_gpu = "no GPU" not in output_of(build / "simgpu-mpi", "--info")

    def job(self, arguments: str, ranks: int = 1) -> Callable[[], float]:
        """The median of /run's rate. It is measured once, however often it is asked for."""

        def once() -> float:
            with tempfile.TemporaryDirectory() as folder:
                binding = "core" if "--threads 1" in arguments else "none"
                launcher = ["mpirun", "--oversubscribe", "--bind-to", binding, "-np", ranks]
                output_of(*launcher, self.build / "simgpu-mpi", "-q", "-o", folder, *arguments.split())
                with h5py.File(Path(folder) / "result.h5") as result:
                    return float(result["run"].attrs["rate"])

        return functools.cache(lambda: statistics.median(once() for _ in range(self.repeats)))

    def baseline(self, name: str, *arguments: object) -> Callable[[], float]:
        return functools.cache(
            lambda: float(output_of(self.build / "tests/benchmarks" / f"baseline_{name}", *arguments))
        )


def gravity(bench: Bench) -> Iterator[Case]:
    """Whole steps of the colliding galaxies, whose masses are unequal."""

    def job(count: int, steps: int, precision: str, options: str, ranks: int = 1) -> Callable[[], float]:
        model = "workload=nbody generate=collision softening=0.02 dt=0.001"
        return bench.job(f"{model} count={count} steps={steps} precision={precision} {options}", ranks)

    plain, one_core = bench.baseline("gravity_cpu", 8192), "--backend cpu --threads 1"
    for precision, pace in (("f32", 2), ("f64", 1)):
        name = f"gravity {precision}"
        if bench.has_gpu:
            for count, steps in ((1 << 20, 10), (1 << 14, 2000)):
                usual = bench.baseline("gravity_gpu", count, precision)
                yield Case(
                    f"{name} gpu n={count}",
                    job(count, steps, precision, "--backend cuda"),
                    "usual kernel",
                    usual,
                )
            alone, mixed = (job(1 << 18, 20 * pace, precision, "", ranks) for ranks in (1, 4))
            yield Case(f"{name} gpu + 3 cpu ranks n={1 << 18}", mixed, "gpu alone", alone)
        yield Case(
            f"{name} cpu 1 core n=8192", job(8192, 20 * pace, precision, one_core), "plain f64 loop", plain
        )
        one = job(1 << 15, 5 * pace, precision, one_core)
        yield Case(
            f"{name} cpu 2 ranks n={1 << 15}", job(1 << 15, 5 * pace, precision, one_core, 2), "1 core", one
        )
        threads = job(1 << 15, 5 * pace, precision, "--backend cpu --threads 2")
        yield Case(f"{name} cpu 2 threads n={1 << 15}", threads, "1 core", one)


def project(bench: Bench) -> Iterator[Case]:
    """A normal cloud of f32 points, onto 800 x 800 pixels."""

    @functools.cache
    def cloud(count: int) -> NDArray[np.float32]:
        return np.random.default_rng(1).standard_normal((count, 3), np.float32)

    def job(count: int, options: str) -> float:
        with tempfile.NamedTemporaryFile(suffix=".h5") as file:
            with h5py.File(file.name, "w") as job_file:
                job_file["points"] = cloud(count)
            return bench.job(f"{file.name} workload=project precision=f32 yaw=30 pitch=20 {options}")()

    @functools.cache
    def histogram() -> float:
        points, start = cloud(10**7), time.perf_counter()
        np.histogram2d(points[:, 0], points[:, 1], 800)
        return len(points) / (time.perf_counter() - start)

    def kernel(kind: str) -> Callable[[], float]:
        return lambda: float(output_of(bench.build / "project_kernel", 10**8, kind))

    if bench.has_gpu:
        yield Case("project gpu kernel n=1e8, bytes", kernel("kernel"), "device copy", kernel("copy"))
        yield Case("project gpu job n=1e8", lambda: job(10**8, "--backend cuda"), "np.histogram2d", histogram)
    yield Case(
        "project cpu 1 core n=1e7",
        lambda: job(10**7, "--backend cpu --threads 1"),
        "np.histogram2d",
        histogram,
    )


def agents(bench: Bench) -> Iterator[Case]:
    """Circles, which is all search for neighbours, and four columns, which is all memory traffic."""

    def circles(side: int, steps: int, options: str, ranks: int = 1) -> Callable[[], float]:
        model = "workload=agents model=circles boundary=open precision=f32"
        return bench.job(f"{model} count={side**3} box={side} steps={steps} {options}", ranks)

    @functools.cache
    def kd_tree() -> float:
        """Only the pairs of one step, with no forces."""
        points, start = 64 * np.random.default_rng(1).random((64**3, 3)), time.perf_counter()
        KDTree(points).query_pairs(2, output_type="ndarray")
        return len(points) / (time.perf_counter() - start)

    @functools.cache
    def copy() -> float:
        return float(output_of(bench.build / "project_kernel", 10**8, "copy")) / 32

    def raw(options: str) -> float:
        with tempfile.NamedTemporaryFile(suffix=".h5") as file:
            with h5py.File(file.name, "w") as job_file:
                job_file["x"] = job_file["y"] = job_file["vx"] = job_file["vy"] = job_file.create_dataset(
                    "_start", data=np.random.default_rng(1).random(1 << 26, np.float32)
                )
            return bench.job(
                f"{file.name} workload=agents kernel={HERE}/spring.cu entry=move columns=x,y,vx,vy {options}"
            )()

    if bench.has_gpu:
        for fast in ("false", "true"):
            million, name = (
                circles(100, 200, f"--backend cuda fast_math={fast}"),
                f"agents gpu circles fast_math={fast}",
            )
            yield Case(f"{name} n=1e6", million, "SciPy KDTree", kd_tree)
            yield Case(
                f"{name} n=8e6", circles(200, 200, f"--backend cuda fast_math={fast}"), "n=1e6", million
            )
        model = bench.job(f"workload=agents model={HERE}/spring.c precision=f32 count={1 << 26} steps=500")
        yield Case("agents gpu columns model n=2^26", model, "device copy", copy)
        yield Case("agents gpu columns raw n=2^26", lambda: raw("steps=500"), "device copy", copy)
        yield Case(
            "agents gpu columns streamed n=2^26",
            lambda: raw("steps=20 --max-memory 200M"),
            "device copy",
            copy,
        )
    one = circles(64, 20, "--backend cpu --threads 1")
    yield Case("agents cpu circles 1 core n=64^3", one, "SciPy KDTree", kd_tree)
    yield Case(
        "agents cpu circles 2 ranks n=64^3", circles(64, 20, "--backend cpu --threads 1", 2), "1 core", one
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", help="run only the cases whose names have all of these")
    parser.add_argument("--build", type=Path, required=True)
    parser.add_argument("--repeats", type=int, default=3, help="runs of each job (default: 3)")
    options = parser.parse_args()
    bench = Bench(options.build.resolve(), options.repeats)
    print(f"{'case':<44}{'G / s':>10}  {'baseline':<16}{'G / s':>10}{'ratio':>8}")
    for cases in (gravity, project, agents):
        for case in cases(bench):
            if all(word in case.name for word in options.words):
                rate, baseline = case.rate() / 1e9, case.baseline() / 1e9
                beside = f"{case.baseline_name:<16}{baseline:>10.4g}{rate / baseline:>8.2f}"
                print(f"{case.name:<44}{rate:>10.4g}  {beside}", flush=True)


if __name__ == "__main__":
    main()
