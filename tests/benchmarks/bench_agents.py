"""Circles, which is all search for neighbours; four columns, which is all memory traffic; and the rest."""

import functools
import itertools
import re
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

import h5py
import numpy as np
from bench import Bench, Case, median_seconds, output_of, peer, peer_numbers

HERE = Path(__file__).resolve().parent


def numpy_life(side: int) -> float:
    """In bytes, with the sums of rows shared."""
    alive = (np.random.default_rng(1).random((side, side)) < 0.3).astype(np.uint8)

    def step() -> None:
        rows = alive + np.roll(alive, 1, 0) + np.roll(alive, -1, 0)
        around = rows + np.roll(rows, 1, 1) + np.roll(rows, -1, 1) - alive
        alive[...] = (around | alive) == 3
        np.count_nonzero(alive)

    return side**2 / median_seconds(step, 21)


def links_visited(bench: Bench) -> float:
    """A random graph with ten links an agent, on which nobody falls ill, so all visit every link."""
    count = 10**7
    with tempfile.NamedTemporaryFile(suffix=".h5") as file:
        with h5py.File(file.name, "w") as job_file:
            job_file["edges"] = np.random.default_rng(1).integers(0, count, (5 * count, 2), np.int32)
        model = f"workload=agents model=contagion count={count} risk=0 recovery=0 steps=100"
        return 10 * float(bench.run(f"{file.name} {model} --backend cuda")["rate"])


def ensemble_case(bench: Bench, runs: int, backend: str) -> Case:
    """The whole command is timed, with its start-up and its files, and so is the peer's."""
    library = "CuPy" if backend == "cuda" else "NumPy"
    module = library.lower()

    def launch() -> None:
        with tempfile.TemporaryDirectory() as folder:
            model = "workload=agents model=sir count=1000 box=1 radius=0 mixing=0.5 steps=100"
            output_of(
                bench.build / "simgpu-mpi",
                "-q",
                "-o",
                folder,
                *model.split(),
                f"replicates={runs}",
                "--backend",
                backend,
            )

    return Case(
        f"agents {backend} ensemble of {runs}",
        lambda: 1e5 * runs / median_seconds(launch),
        library,
        lambda: 1e5
        * runs
        / median_seconds(lambda: peer_numbers.__wrapped__(module, "epidemics", module, runs), 1),
    )


def cases(bench: Bench) -> Iterator[Case]:
    yield from circle_and_column_cases(bench)
    life = bench.job(
        "workload=agents model=life_grid box=1024 steps=500 series_every=0 --backend cpu --threads 1"
    )
    yield Case("agents cpu life grid 1 core n=1024^2", life, "NumPy", lambda: numpy_life(1024))
    yield ensemble_case(bench, 100, "cpu")
    if not bench.has_gpu:
        return
    yield ensemble_case(bench, 10000, "cuda")
    yield Case(
        "agents gpu links n=1e7", lambda: links_visited(bench), "CuPy sparse", peer("cupy", "links", 10**7)
    )
    for bits in (32, 64):
        stencil = bench.job(
            f"workload=agents model={HERE}/diffusion.c precision=f{bits}"
            " box=16384,8192 steps=300 series_every=0"
        )
        yield Case(
            f"agents gpu grid stencil f{bits} n=2^27",
            stencil,
            "device copy",
            bench.limit("bytes", bits / 4),
        )


def circle_and_column_cases(bench: Bench) -> Iterator[Case]:
    def circles(side: int, steps: int, options: str, ranks: int = 1) -> Callable[[], float]:
        model = "workload=agents model=circles boundary=open precision=f32"
        return bench.job(f"{model} count={side**3} box={side} steps={steps} {options}", ranks)

    @functools.cache
    def by_hand(fast: str) -> dict[int, float]:
        lines = re.findall(r"n=(\d+) +([\d.]+) ms", bench.output(f"circles_{fast}"))
        return {int(count): int(count) * 1e3 / float(milliseconds) for count, milliseconds in lines}

    copy = bench.limit("bytes", 32)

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
        for fast, side in itertools.product(("false", "true"), (100, 200)):
            yield Case(
                f"agents gpu circles fast_math={fast} n={side}^3",
                circles(side, 200, f"--backend cuda fast_math={fast}"),
                "circles.cu",
                functools.partial(lambda *key: by_hand(key[0])[key[1]], fast, side**3),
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
    yield Case("agents cpu circles 1 core n=64^3", one, "plain cell list", bench.baseline("circles_cpu"))
    yield Case(
        "agents cpu circles 2 ranks n=64^3", circles(64, 20, "--backend cpu --threads 1", 2), "1 core", one
    )
