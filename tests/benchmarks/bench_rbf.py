"""Radial basis fits and evaluations beside CuPy's and SciPy's RBFInterpolator, in pairs a second.

A fit of n points counts as n² pairs, whatever its method, so its ratio is that of the seconds.
"""

import functools
import importlib
import itertools
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import h5py
import numpy as np
from bench import Bench, Case, peer, require
from scipy.interpolate import RBFInterpolator

KERNELS: dict[str, dict[str, object]] = {
    "thin_plate": {"kernel": "thin_plate_spline"},
    "linear": {"kernel": "linear"},
    "gaussian": {"kernel": "gaussian", "epsilon": 30.0, "smoothing": 1e-8},
}
DENSE = ("thin_plate", "gaussian")
CARD_POINTS, CORE_POINTS = 30_000, 4000


class Rates(NamedTuple):
    fit: float
    evaluation: float
    iterations: float = 1


def job(bench: Bench, kernel: str, count: int, rest: str) -> Callable[[], Rates]:
    """One run gives both rates, however often they are asked for."""
    model = " ".join(f"{name}={value}" for name, value in KERNELS[kernel].items())

    def once() -> Rates:
        run = bench.run(f"workload=rbf generate=franke count={count} {model} {rest}")
        return Rates(
            count**2 / float(run["seconds_fit"]), float(run["rate"]), float(run.get("iterations", 1))
        )

    return functools.cache(once)


def peer_rates(
    arrays: Any, interpolator: Any, wait: Callable[[], None], kernel: str, count: int, queries: int
) -> Rates:
    """A small fit comes first, to warm up."""
    for size in (count // 10, count):
        points, places = arrays.random.random((size, 3)), arrays.random.random((queries, 3))
        values = arrays.sin(4 * points).sum(axis=1)
        wait()
        start = time.perf_counter()
        model = interpolator(points, values, **KERNELS[kernel])
        wait()
        fitted = time.perf_counter()
        model(places)
        wait()
    return Rates(count**2 / (fitted - start), count * queries / (time.perf_counter() - fitted))


def measure_peer(name: str, kernel: str) -> Rates:
    if name == "SciPy":
        return peer_rates(np, RBFInterpolator, lambda: None, kernel, CORE_POINTS, 10_000)
    cupy, theirs = importlib.import_module("cupy"), importlib.import_module("cupyx.scipy.interpolate")
    wait = cupy.cuda.Device().synchronize
    # This fit is not timed: it leaves CuPy's pool holding the memory that the next one needs.
    peer_rates(cupy, theirs.RBFInterpolator, wait, kernel, CARD_POINTS, 1000)
    return peer_rates(cupy, theirs.RBFInterpolator, wait, kernel, CARD_POINTS, 50_000)


@functools.cache
def interpolator(name: str, kernel: str) -> Rates:
    """In a process of its own, as BLAS counts its threads when it loads, and CuPy keeps the card's memory."""
    require(name.lower())
    one_thread = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
    words = subprocess.check_output([sys.executable, __file__, name, kernel], env=os.environ | one_thread)
    return Rates(*map(float, words.split()))


def both(name: str, ours: Callable[[], Rates], peer_name: str, theirs: Callable[[], Rates]) -> Iterator[Case]:
    yield Case(name.format("fit"), lambda: ours().fit, peer_name, lambda: theirs().fit)
    yield Case(name.format("evaluation"), lambda: ours().evaluation, peer_name, lambda: theirs().evaluation)


def keops(kernel: str) -> Callable[[], float]:
    return peer("pykeops", "keops", kernel, "f64")


def large_case(bench: Bench, kernel: str, dimensions: int, power: int, queries: str = "") -> Iterator[Case]:
    """KeOps sums directly, and a fit by it is allowed as many products as ours has iterations."""
    ours = job(bench, kernel, 10**power, f"dimensions={dimensions} {queries} solver=iterative --backend cuda")
    name = f"{kernel} {dimensions}-D n=1e{power}"
    yield Case(
        f"rbf gpu fast fit {name}",
        lambda: ours().fit,
        "KeOps products",
        lambda: keops(kernel)() / ours().iterations,
    )
    if queries:
        yield Case(f"rbf gpu fast evaluation {name}", lambda: ours().evaluation, "KeOps", keops(kernel))


def ferreus_rate(bench: Bench, kernel: str, dimensions: int, count: int) -> float:
    """On our own points and values, to the same tolerance, and on all cores."""
    require("ferreus_rbf")
    ferreus, config = (importlib.import_module(f"ferreus_rbf{part}") for part in ("", ".interpolant_config"))
    with tempfile.TemporaryDirectory() as folder:
        bench.launch(
            f"workload=rbf generate=franke count={count} dimensions={dimensions} neighbors=9", folder
        )
        with h5py.File(f"{folder}/result.h5") as result:
            points, values = result["points"][()], result["values"][()]
    kind = config.RBFKernelType.Linear if kernel == "linear" else config.RBFKernelType.ThinPlateSpline
    accuracy = config.FittingAccuracy(1e-6, config.FittingAccuracyType.Relative)
    start = time.perf_counter()
    ferreus.RBFInterpolator(
        points, values[:, None], config.InterpolantSettings(kind, fitting_accuracy=accuracy)
    )
    return count**2 / (time.perf_counter() - start)


def fast_cases_on_cores(bench: Bench) -> Iterator[Case]:
    for (kernel, dimensions), power in itertools.product((("thin_plate", 2), ("linear", 3)), (5, 6)):
        ours = job(bench, kernel, 10**power, f"dimensions={dimensions} solver=iterative --backend cpu")
        theirs = functools.partial(ferreus_rate, bench, kernel, dimensions, 10**power)
        name = f"rbf cpu fast fit {kernel} {dimensions}-D n=1e{power}"
        yield Case(name, functools.partial(lambda rates: rates().fit, ours), "ferreus-rbf", theirs)


def dense_cases(bench: Bench, kernel: str) -> Iterator[Case]:
    ours = job(bench, kernel, CARD_POINTS, f"dimensions=3 query_count={2**22} solver=dense --backend cuda")
    name = f"{kernel} n={CARD_POINTS}"
    yield Case(
        f"rbf gpu dense fit {name}", lambda: ours().fit, "CuPy", lambda: interpolator("CuPy", kernel).fit
    )
    yield Case(f"rbf gpu dense evaluation {name}", lambda: ours().evaluation, "KeOps", keops(kernel))


def cases(bench: Bench) -> Iterator[Case]:
    if bench.has_gpu:
        for kernel in DENSE:
            yield from dense_cases(bench, kernel)
        yield from large_case(bench, "thin_plate", 2, 6, "query_count=1e8")
        yield from large_case(bench, "thin_plate", 2, 7)
        yield from large_case(bench, "linear", 3, 6)
    yield from fast_cases_on_cores(bench)
    for kernel in DENSE:
        yield from both(
            f"rbf cpu 1 core {{}} {kernel} n={CORE_POINTS}",
            job(
                bench,
                kernel,
                CORE_POINTS,
                "dimensions=3 query_count=1e5 solver=dense --backend cpu --threads 1",
            ),
            "SciPy",
            functools.partial(interpolator, "SciPy", kernel),
        )


if __name__ == "__main__":
    print(*measure_peer(*sys.argv[1:]))
