"""Whole steps of the direct sum, of Hermite's scheme and of the tree."""

import functools
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from bench import Bench, Case, seconds_of

PLUMMER = "workload=nbody generate=plummer series_every=0"


def cases(bench: Bench) -> Iterator[Case]:
    yield from direct_cases(bench)
    if bench.has_gpu:
        yield from hermite_cases(bench)
    yield from tree_cases(bench)
    if bench.has_gpu:
        yield block_case(bench)


def block_case(bench: Bench) -> Case:
    """Rates are of bodies × time. Leapfrog takes a few steps of the shortest that any body had."""
    count = 10**6
    sphere = f"workload=nbody generate=hernquist count={count} softening=1e-3 precision=f32 method=tree"

    @functools.cache
    def blocks() -> dict[str, Any]:
        return bench.run(f"{sphere} integrator=block_leapfrog dt=1 t_end=10 series_every=0 --backend cuda")

    def shared() -> float:
        step = float(blocks()["shortest_step"])
        return bench.job(f"{sphere} dt={step} steps=200 series_every=0 --backend cuda", repeats=1)() * step

    return Case(
        f"tree f32 gpu block steps n={count}", lambda: count * 10 / seconds_of(blocks()), "leapfrog", shared
    )


def block_steps_a_second(bench: Bench, count: int, binaries: int, options: str) -> float:
    """Unregularised, the binaries take some 30,000 steps, while most other bodies take one."""
    random = np.random.default_rng(1)
    position, velocity, apart = random.normal(size=(count, 3)), 0.3 * random.normal(size=(count, 3)), 1e-5
    position[:binaries] = position[-binaries:] + [apart, 0, 0]
    velocity[:binaries] = velocity[-binaries:] + [0, np.sqrt(2 / count / apart), 0]
    with tempfile.TemporaryDirectory() as folder:
        with h5py.File(Path(folder) / "in.h5", "w") as file:
            file.attrs.update(workload="nbody", integrator="hermite", mass=1 / count, dt=2**-7, steps=1)
            file["position"], file["velocity"] = position, velocity
        run = bench.run(f"{folder}/in.h5 regularise=false {options}")
    return float(run["block_steps"]) / seconds_of(run)


def hermite_cases(bench: Bench) -> Iterator[Case]:
    all_active = f"{PLUMMER} count={1 << 18} integrator=hermite dt=1e-9 step_size=1e-9 steps=4 --backend cuda"
    yield Case(
        f"hermite f64 gpu all active n={1 << 18}",
        bench.job(all_active, repeats=1),
        "published, A100",
        lambda: 0.148e12,
    )
    yield Case(
        f"hermite f64 gpu block steps n={1 << 14}",
        lambda: block_steps_a_second(bench, 1 << 14, 5, "--backend cuda"),
        "one in 60 us",
        lambda: 1 / 60e-6,
    )


def tree_cases(bench: Bench) -> Iterator[Case]:
    """Rates and baselines are in bodies a second."""

    def job(count: int, steps: int, options: str) -> Callable[[], float]:
        stepping = f"softening=0.01 dt=0.001 precision=f32 steps={steps}"
        return bench.job(f"{PLUMMER} count={count} {stepping} {options}", repeats=1)

    def softened(law: str) -> Callable[[], float]:
        model = f"workload=nbody generate=collision count={1 << 22} series_every=0 method=tree"
        return bench.job(f"{model} dt=0.001 precision=f32 steps=20 {law} --backend cuda", repeats=1)

    if bench.has_gpu:
        on_gpu, middle = "method=tree --backend cuda", 1 << 22
        small, usual, large = (
            job(count, steps, on_gpu)
            for count, steps in ((middle // 10, 100), (middle, 20), (middle * 10, 4))
        )
        yield Case(f"tree f32 gpu n={middle // 10}", small, "10 times as many", usual)
        yield Case(f"tree f32 gpu n={middle}", usual, "jz-fmm on an H100", lambda: middle / 0.0233)
        yield Case(f"tree f32 gpu n={middle * 10}", large, "a tenth as many", usual)
        yield Case(f"tree f32 gpu n={10**8}", job(10**8, 2, on_gpu), f"n={middle}", usual)
        for length in (1e-3, 1e-2):
            alike, by_type = (
                f"softening={length}",
                f"softening={2 * length},{2 * length},{length / 2},{length / 2}",
            )
            usual, spline = softened(alike), "softening_kernel=spline"
            for name, law in {
                "by type": by_type,
                "spline": f"{alike} {spline}",
                "both": f"{by_type} {spline}",
            }.items():
                yield Case(f"tree f32 gpu softening {length} {name}", softened(law), "one Plummer", usual)
    count, one_core = 100_000, "--backend cpu --threads 1"
    tree, direct = job(count, 5, f"method=tree {one_core}"), job(count, 1, one_core)
    yield Case(f"tree f32 cpu 1 core n={count}", tree, "direct sum", lambda: direct() / count)


def direct_cases(bench: Bench) -> Iterator[Case]:
    """The colliding galaxies, whose masses are unequal."""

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
