"""Fractional paths that are not stored, in samples a second, beside samplers that take no statistics."""

import functools
import importlib
from collections.abc import Iterator

import numpy as np
from bench import Bench, Case, median_seconds, peer, require
from numpy.typing import NDArray
from scipy.fft import fft

HURST = 0.7
STEPS = (256, 512, 1000, 1100, 2048, 3000, 4096, 65536)
SMILE = (
    "workload=paths process=rbergomi hurst=0.07 eta=1.9 rho=-0.9 xi=0.055225 steps=500 count=1e7"
    " precision=f32 strike=0.7,0.8,0.9,0.95,1,1.05,1.1,1.2,1.3"
)


def amplitudes(steps: int) -> NDArray[np.float64]:
    """Davies and Harte's, on a ring of exactly twice the steps."""
    lag = steps - np.abs(np.arange(-steps, steps, dtype=float))
    row = ((lag + 1) ** (2 * HURST) - 2 * lag ** (2 * HURST) + np.abs(lag - 1) ** (2 * HURST)) / 2
    return np.asarray(np.sqrt(np.fft.fft(row).real / (2 * steps)) / steps**HURST)


def cupy_rate(process: str, steps: int, precision: str) -> float:
    require("cupy")
    cupy = importlib.import_module("cupy")
    real, whole = (cupy.float32, cupy.complex64) if precision == "f32" else (cupy.float64, cupy.complex128)
    pairs, scale = (1 << 27) // steps, cupy.asarray(amplitudes(steps), real)

    def sample() -> None:
        modes = cupy.random.standard_normal((pairs, 4 * steps), dtype=real).view(whole)
        both = cupy.fft.fft(modes * scale)[:, :steps]
        paths = cupy.concatenate([both.real, both.imag])
        if process == "fbm":
            paths.cumsum(axis=1)
        cupy.cuda.Device().synchronize()

    seconds = median_seconds(sample)
    # The jobs that follow need the card's memory.
    cupy.fft.config.get_plan_cache().clear()
    cupy.get_default_memory_pool().free_all_blocks()
    return 2 * pairs * steps / seconds


def numpy_rate(steps: int) -> float:
    """In f32, and in batches that stay in the cache."""
    pairs, batches = 16, 100
    random, scale = np.random.default_rng(1), amplitudes(steps).astype(np.float32)

    def sample() -> None:
        for _ in range(batches):
            modes = random.standard_normal((pairs, 4 * steps), np.float32).view(np.complex64)
            both = fft(modes * scale, overwrite_x=True)[:, :steps]
            np.concatenate([both.real, both.imag])

    return 2 * pairs * batches * steps / median_seconds(sample)


def sampling(process: str, steps: int, precision: str, samples: float) -> str:
    size = f"steps={steps} count={int(samples / steps)}"
    return f"workload=paths process={process} hurst={HURST} {size} keep=0 precision={precision}"


def on_the_card(bench: Bench, process: str, steps: int, precision: str, samples: float) -> Case:
    """A job's rate is steady over some tenths of a second, so it runs once."""
    name = f"paths gpu {process} {precision} steps={steps}"
    job = bench.job(f"{sampling(process, steps, precision, samples)} --backend cuda", repeats=1)
    return Case(name, job, "CuPy", functools.partial(cupy_rate, process, steps, precision))


def cases(bench: Bench) -> Iterator[Case]:
    if bench.has_gpu:
        for process in ("fgn", "fbm"):
            for steps in STEPS:
                yield on_the_card(bench, process, steps, "f32", 4e10)
        yield on_the_card(bench, "fgn", 2048, "f64", 1e10)
        smile = bench.job(f"{SMILE} --backend cuda", repeats=1)
        yield Case("paths gpu rbergomi f32 1e7 x 500, smile", smile, "CuPy", peer("cupy", "bergomi", 500))
    yield Case(
        "paths cpu 1 core fgn f32 steps=2048",
        bench.job(f"{sampling('fgn', 2048, 'f32', 1e8)} --backend cpu --threads 1"),
        "NumPy, SciPy FFT",
        functools.partial(numpy_rate, 2048),
    )
