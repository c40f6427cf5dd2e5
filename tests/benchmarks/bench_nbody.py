"""Whole steps of the direct sum, of Hermite's scheme and of the tree."""

import functools
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from bench import Bench, Case, peer, peer_numbers, seconds_of

PLUMMER = "workload=nbody generate=plummer series_every=0"
# Arithmetic instructions an interaction, for any masses. A pair of the direct sum gives two interactions.
DIRECT_INSTRUCTIONS, HERMITE_INSTRUCTIONS = {"f32": 8.5, "f64": 9.5}, 33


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
        "counted limit",
        bench.limit("f64", HERMITE_INSTRUCTIONS),
    )
    yield Case(
        f"hermite f64 gpu block steps n={1 << 14}",
        lambda: block_steps_a_second(bench, 1 << 14, 5, "--backend cuda"),
        "an empty launch",
        bench.limit("launches", 1),
    )


def beside_jzfmm(bench: Bench, model: str, theta: float, order: int, angle: float) -> Case:
    """On the same bodies, which do not move. It prints both median errors; ours is no larger."""
    count = 1 << 22
    job = (
        f"workload=nbody generate={model} count={count} method=tree theta={theta} softening=1e-3"
        " precision=f32 dt=1e-30 steps=20 series_every=0 --backend cuda"
    )

    def theirs() -> float:
        with tempfile.TemporaryDirectory() as folder:
            bench.launch(job, folder)
            rate, their_error, our_error = peer_numbers("jzfmm", "jzfmm", f"{folder}/result.h5", order, angle)
        print(f"Median errors of the next row: {our_error:.1e}, and jz-fmm {their_error:.1e}")
        return rate

    return Case(f"tree f32 gpu {model} theta={theta} n={count}", bench.job(job, repeats=1), "jz-fmm", theirs)


def unlike_masses(bench: Bench, precision: str) -> float:
    count, random = 1 << 20, np.random.default_rng(1)
    with tempfile.TemporaryDirectory() as folder:
        with h5py.File(Path(folder) / "in.h5", "w") as file:
            file["position"], file["mass"] = random.normal(size=(count, 3)), random.random(count) / count
        stepping = f"softening=0.02 dt=0.001 steps=10 precision={precision}"
        return float(bench.run(f"{folder}/in.h5 workload=nbody {stepping} --backend cuda")["rate"])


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
        yield beside_jzfmm(bench, "plummer", 0.535, 5, 0.8)
        yield beside_jzfmm(bench, "plummer", 0.2, 7, 0.6)
        yield beside_jzfmm(bench, "sphere", 0.39, 4, 0.8)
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
    """The colliding galaxies, whose four types each have a mass."""

    def job(count: int, steps: int, precision: str, options: str, ranks: int = 1) -> Callable[[], float]:
        model = "workload=nbody generate=collision softening=0.02 dt=0.001"
        return bench.job(f"{model} count={count} steps={steps} precision={precision} {options}", ranks)

    plain, one_core = bench.baseline("gravity_cpu", 8192), "--backend cpu --threads 1"
    for precision, pace in (("f32", 2), ("f64", 1)):
        name = f"gravity {precision}"
        if bench.has_gpu:
            for count, steps in ((1 << 20, 10), (1 << 14, 2000)):
                ours = job(count, steps, precision, "--backend cuda")
                yield Case(
                    f"{name} gpu n={count}",
                    ours,
                    "usual kernel",
                    bench.baseline("gravity_gpu", count, precision),
                )
                if count == 1 << 20:
                    yield Case(
                        f"{name} gpu n={count}", ours, "KeOps", peer("pykeops", "keops", "gravity", precision)
                    )
            yield Case(
                f"{name} gpu unlike masses n={1 << 20}",
                functools.partial(unlike_masses, bench, precision),
                "counted limit",
                bench.limit(precision, DIRECT_INSTRUCTIONS[precision]),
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
