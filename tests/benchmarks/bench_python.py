"""The Python package: what it adds to a call, and its rates beside SciPy's and the program's."""

import ctypes
import functools
import importlib.util
import os
import sys
import timeit
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, Literal

import numpy as np
from bench import Bench, Case, median_seconds
from scipy.interpolate import RBFInterpolator

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "python"))
import simgpu
from simgpu import arrays, context, native

BODIES = 1 << 19


def calls_a_second(work: Callable[[], object], calls: int = 200) -> Callable[[], float]:
    return lambda: calls / min(timeit.repeat(work, number=calls, repeat=9))


def overheads() -> Iterator[Case]:
    """Each is beside the same call through ctypes, with its arguments ready."""
    x, m = np.eye(3), np.ones(3)
    held = [arrays.NUMPY.dense(array, "float64") for array in (x, m, x.copy(), m.copy(), np.zeros(4))]
    views, handle, library = [each.view for each in held], context.context_for().handle, native.library()
    bare = functools.partial(library.simgpu_gravity, handle, 1, 0, 0, *views[:4])
    yield Case(
        "python call gravity", calls_a_second(lambda: simgpu.gravity(x, m)), "C call", calls_a_second(bare)
    )
    bare = functools.partial(library.simgpu_fft, handle, 2, 1, (ctypes.c_int64 * 1)(3), 1, views[1], views[4])
    yield Case("python call rfft", calls_a_second(lambda: simgpu.fft.rfft(m)), "C call", calls_a_second(bare))
    yield Case(
        "python call rfftn", calls_a_second(lambda: simgpu.fft.rfftn(m)), "C call", calls_a_second(bare)
    )


def thin_plate(interpolator: Any) -> Callable[[], float]:
    points = np.random.default_rng(0).uniform(size=(467, 2))
    return calls_a_second(lambda: interpolator(points[:100], np.sin(5 * points[:100, 0]))(points[100:]), 20)


def gravity_on_card(precision: str) -> float:
    import cupy

    bodies = simgpu.run("nbody", generate="plummer", count=BODIES, softening=0.01, precision="f32")
    x, m = cupy.asarray(bodies["position"]), cupy.asarray(bodies["mass"])
    return BODIES**2 / median_seconds(lambda: simgpu.gravity(x, m, softening=0.01, precision=precision))


def use_build(bench: Bench, backend: Literal["auto", "cpu"] = "auto") -> None:
    os.environ["SIMGPU_LIBRARY"] = str(bench.build / "libsimgpu.so")
    simgpu.configure(progress=False, backend=backend)


def cases(bench: Bench) -> Iterator[Case]:
    use_build(bench)
    yield from overheads()
    yield Case(
        "python thin plate 100 onto 367",
        thin_plate(simgpu.RBFInterpolator),
        "SciPy",
        thin_plate(RBFInterpolator),
    )
    for precision in ("f32", "f64") if bench.has_gpu and importlib.util.find_spec("cupy") else ():
        job = bench.job(
            f"workload=nbody generate=plummer count={BODIES} softening=0.01 precision={precision}"
        )
        yield Case(
            f"python gravity gpu {precision}",
            functools.partial(gravity_on_card, precision),
            "the program",
            job,
        )
