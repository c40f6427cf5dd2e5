"""A normal cloud of f32 points, onto 800 x 800 pixels."""

import functools
import tempfile
import time
from collections.abc import Callable, Iterator

import h5py
import numpy as np
from bench import Bench, Case, output_of, peer
from numpy.typing import NDArray


def cases(bench: Bench) -> Iterator[Case]:
    @functools.cache
    def cloud(count: int, kind: str = "standard_normal") -> NDArray[np.float32]:
        return np.asarray(getattr(np.random.default_rng(1), kind)((count, 3), np.float32))

    def job(count: int, options: str, kind: str = "standard_normal") -> float:
        with tempfile.NamedTemporaryFile(suffix=".h5") as file:
            with h5py.File(file.name, "w") as job_file:
                job_file["points"] = cloud(count, kind)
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
        yield Case(
            "project gpu job n=1e8",
            lambda: job(10**8, "--backend cuda"),
            "CuPy bincount",
            peer("cupy", "histogram", 10**8),
        )
        yield Case(
            "project gpu job uniform n=1e8",
            lambda: job(10**8, "--backend cuda", "random"),
            "device copy",
            bench.limit("bytes", 24),
        )
    yield Case(
        "project cpu 1 core n=1e7",
        lambda: job(10**7, "--backend cpu --threads 1"),
        "np.histogram2d",
        histogram,
    )
