"""Complex f32 transforms: of noise, in points a second, and from file to file, in bytes of field a second."""

import functools
import importlib
import math
import os
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import h5py
import numpy as np
from bench import Bench, Case, median_seconds, mpirun, require

BATCH = (1 << 17, 4096)
BLOCK_ROWS = 2048


def listed(numbers: tuple[int, ...]) -> str:
    return ",".join(map(str, numbers))


def cupy_rate(shape: tuple[int, ...], axes: tuple[int, ...], operation: str) -> float:
    require("cupy")
    cupy = importlib.import_module("cupy")
    field = cupy.random.random((*shape[:-1], 2 * shape[-1]), dtype=cupy.float32).view(cupy.complex64)
    transform = cupy.fft.fftn if operation == "forward" else cupy.fft.ifftn

    def once() -> None:
        transform(field, axes=axes)
        cupy.cuda.Device().synchronize()

    seconds = median_seconds(once, 5)
    # The jobs that follow need the card's memory.
    field = None
    cupy.fft.config.get_plan_cache().clear()
    cupy.get_default_memory_pool().free_all_blocks()
    return math.prod(shape) / seconds


def on_the_card(bench: Bench, name: str, shape: tuple[int, ...], axes: tuple[int, ...]) -> Iterator[Case]:
    """Each job writes gigabytes, so it runs once."""
    noise = f"workload=fft generate=noise precision=f32 shape={listed(shape)} axes={listed(axes)}"
    bare = bench.baseline("fft_gpu", math.prod(shape[: axes[0]]), *shape[axes[0] :])
    for operation in ("forward", "inverse"):
        job = bench.job(f"{noise} operation={operation} --backend cuda", repeats=1)
        yield Case(f"fft gpu {operation} {name}", job, "bare cuFFT", bare)
        yield Case(
            f"fft gpu {operation} {name}", job, "CuPy", functools.partial(cupy_rate, shape, axes, operation)
        )


def write_batch(path: Path) -> None:
    block = np.random.default_rng(1).random((BLOCK_ROWS, 2 * BATCH[1]), np.float32).view(np.complex64)
    with h5py.File(path, "w") as file:
        field = file.create_dataset("field", BATCH, np.complex64)
        for row in range(0, BATCH[0], BLOCK_ROWS):
            field[row : row + BLOCK_ROWS] = block
    with path.open("rb") as written:
        os.fsync(written.fileno())


def copy_plainly(source: Path, folder: str) -> None:
    block = memoryview(bytearray(8 * BLOCK_ROWS * BATCH[1]))
    with source.open("rb") as reader, (Path(folder) / "copy").open("wb") as writer:
        while count := reader.readinto(block):
            writer.write(block[:count])
        writer.flush()
        os.fsync(writer.fileno())


def file_to_file(bench: Bench) -> Iterator[Case]:
    """By the wall time of the whole job, start-up included. Both sides find the input in the page cache."""
    with tempfile.TemporaryDirectory() as place:
        source = Path(place) / "batch.h5"

        def rate(work: Callable[[str], None]) -> float:
            if not source.exists():
                write_batch(source)
            with tempfile.TemporaryDirectory() as folder:
                start = time.perf_counter()
                work(folder)
                return 8 * math.prod(BATCH) / (time.perf_counter() - start)

        yield Case(
            f"fft {'gpu' if bench.has_gpu else 'cpu'} file to file 4 GiB, bytes",
            lambda: rate(lambda folder: bench.launch(f"{source} workload=fft axes=1", folder)),
            "read and write",
            lambda: rate(lambda folder: copy_plainly(source, folder)),
        )


def beside_fftw(bench: Bench, ranks: int, side: int) -> Case:
    noise = f"workload=fft generate=noise precision=f32 shape={listed((side,) * 3)}"
    return Case(
        f"fft cpu {ranks} ranks {side}^3",
        bench.job(f"{noise} --backend cpu --threads 1 --balance even", ranks),
        "FFTW's MPI",
        lambda: float(bench.output("fft_mpi", side, launcher=mpirun(ranks, pinned=True))),
    )


def random_field(bench: Bench) -> Case:
    """The table is as fine as a Boltzmann code's."""
    cube = "workload=fft precision=f32 shape=1024,1024,1024 --backend cuda"
    k = np.geomspace(1e-3, 10, 300)

    def rate() -> float:
        with tempfile.TemporaryDirectory() as folder:
            np.savetxt(Path(folder) / "power.txt", np.column_stack([k, k / (1 + (k / 0.02) ** 3)]))
            return bench.job(f"{cube} operation=random_field input_power={folder}/power.txt", repeats=1)()

    real = bench.job(f"{cube} generate=noise operation=real_forward", repeats=1)
    return Case("fft gpu random field 1024^3", rate, "a real transform", real)


def cases(bench: Bench) -> Iterator[Case]:
    if bench.has_gpu:
        yield from on_the_card(bench, "1024^3", (1024, 1024, 1024), (0, 1, 2))
        yield from on_the_card(bench, "65536 x 4096", (65536, 4096), (1,))
        yield random_field(bench)
    for ranks, side in ((2, 256), (16, 512)) if (os.cpu_count() or 1) >= 16 else ((2, 256),):
        yield beside_fftw(bench, ranks, side)
    yield from file_to_file(bench)
