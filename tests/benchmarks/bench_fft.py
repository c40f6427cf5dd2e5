"""Complex f32 transforms: of noise, in points a second, and from file to file, in bytes of field a second."""

import functools
import importlib
import importlib.util
import math
import os
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import h5py
import numpy as np
from bench import Bench, Case, median_seconds, mpirun, output_of

BATCH = (1 << 17, 4096)
BLOCK_ROWS = 2048


def listed(numbers: tuple[int, ...]) -> str:
    return ",".join(map(str, numbers))


def cupy_rate(shape: tuple[int, ...], axes: tuple[int, ...], operation: str) -> float:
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
        if importlib.util.find_spec("cupy"):
            yield Case(
                f"fft gpu {operation} {name}",
                job,
                "CuPy",
                functools.partial(cupy_rate, shape, axes, operation),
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


def cases(bench: Bench) -> Iterator[Case]:
    if bench.has_gpu:
        yield from on_the_card(bench, "1024^3", (1024, 1024, 1024), (0, 1, 2))
        yield from on_the_card(bench, "65536 x 4096", (65536, 4096), (1,))
    if bench.program("fft_mpi").exists():
        noise = "workload=fft generate=noise precision=f32 shape=256,256,256"
        yield Case(
            "fft cpu 2 ranks 256^3",
            bench.job(f"{noise} --backend cpu --threads 1 --balance even", 2),
            "FFTW's MPI",
            lambda: float(output_of(*mpirun(2, pinned=True), bench.program("fft_mpi"), 256)),
        )
    yield from file_to_file(bench)
