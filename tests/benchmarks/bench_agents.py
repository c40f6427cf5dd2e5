"""Circles, which is all search for neighbours, and four columns, which is all memory traffic."""

import functools
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import h5py
import numpy as np
from bench import Bench, Case, output_of
from scipy.spatial import KDTree

HERE = Path(__file__).resolve().parent


def cases(bench: Bench) -> Iterator[Case]:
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
