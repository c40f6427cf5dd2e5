"""Other programs at our work. `peers.py NAME ARGUMENTS` prints one function's figures as its last line."""

import importlib
import sys
from collections.abc import Callable
from typing import Any

import h5py
import numpy as np
from bench import median_seconds


def cupy_seconds(work: Callable[[Any], object]) -> float:
    cupy = importlib.import_module("cupy")
    return median_seconds(lambda: (work(cupy), cupy.cuda.Device().synchronize()))


def keops(kind: str, precision: str) -> list[float]:
    """Pairs a second, in a sum over 2¹⁸ sources for as many targets."""
    torch, lazy = importlib.import_module("torch"), importlib.import_module("pykeops.torch").LazyTensor
    count, real = 1 << 18, {"f32": torch.float32, "f64": torch.float64}[precision]
    points, weights = (torch.rand(count, width, dtype=real, device="cuda") for width in (3, 1))
    apart = lazy(points[None]) - lazy(points[:, None])
    squared = apart.sqnorm2()
    inverse = (squared + 1e-4).rsqrt()
    kernels = {
        "gravity": inverse * inverse * inverse,
        "gaussian": (-squared).exp(),
        "thin_plate": squared.xlogx(),
        "linear": squared.sqrt(),
    }
    terms = kernels[kind] * lazy(weights[None])
    terms = terms * apart if kind == "gravity" else terms
    return [count**2 / median_seconds(lambda: (terms.sum(1), torch.cuda.synchronize()))]


def jzfmm(result: str, order: str, angle: str) -> list[float]:
    """Bodies a second, for those of one of our results; and its median error and ours, on 500 of them."""
    jax, config, fmm, data = map(importlib.import_module, ("jax", "jzfmm.config", "jzfmm.fmm", "jztree.data"))
    with h5py.File(result) as file:
        position, ours, softening = (
            file["position"][()],
            file["acceleration"][()],
            float(file.attrs["softening"]),
        )
        mass = np.broadcast_to(file["mass"][()], len(position))
    settings = config.FMMConfig(
        kernel=config.PlummerKernel(softening),
        p=int(order),
        opening=config.OpeningByAngle(float(angle)),
        alloc_fac_ilist=256.0,
    )
    bodies = data.PosMass(pos=jax.numpy.asarray(position, "float32"), mass=jax.numpy.asarray(mass, "float32"))

    def forces() -> Any:
        return jax.block_until_ready(fmm.fast_multipole_method.jit(bodies, cfg_fmm=settings).force())

    seconds, theirs = median_seconds(forces), np.asarray(forces())
    cupy, rows = importlib.import_module("cupy"), np.random.default_rng(1).choice(len(position), 500)
    x, m, exact = cupy.asarray(position.T.copy()), cupy.asarray(mass), np.empty((len(rows), 3))
    for k, row in enumerate(rows):
        apart = x - x[:, row, None]
        exact[k] = (
            apart @ (m * (apart[0] ** 2 + apart[1] ** 2 + apart[2] ** 2 + softening**2) ** -1.5)
        ).get()
    errors = (
        np.linalg.norm(found[rows] - exact, axis=1) / np.linalg.norm(exact, axis=1)
        for found in (theirs, ours)
    )
    return [len(position) / seconds, *map(float, map(np.median, errors))]


def jztree(side: str) -> list[float]:
    """Uniform points a second. It finds labels alone, with no catalogue."""
    jax, fof = importlib.import_module("jax"), importlib.import_module("jztree.fof")
    points = jax.numpy.asarray(np.random.default_rng(0).random((int(side) ** 3, 3), dtype=np.float32))
    label = jax.jit(lambda x: fof.fof_labels(x, 0.2 / int(side), 1.0))
    return [len(points) / median_seconds(lambda: jax.block_until_ready(label(points)))]


def histogram(count: str) -> list[float]:
    """Points a second, into their nearest pixels and with no camera."""
    points = importlib.import_module("cupy").random.standard_normal((2, int(count)), "float32")

    def draw(cupy: Any) -> None:
        x, y = (60 * points + 400).clip(0, 799).astype("int32")
        cupy.bincount(800 * y + x, minlength=800**2)

    return [int(count) / cupy_seconds(draw)]


def links(count: str) -> list[float]:
    """Links a second, in the product of a sparse matrix with ten a row."""
    cupy, sparse, rows = (
        importlib.import_module("cupy"),
        importlib.import_module("cupyx.scipy.sparse"),
        int(count),
    )
    columns, starts = (
        cupy.random.randint(0, rows, 10 * rows, "int32"),
        10 * cupy.arange(rows + 1, dtype="int32"),
    )
    graph = sparse.csr_matrix((cupy.ones(10 * rows, "float32"), columns, starts), (rows, rows))
    ill = cupy.zeros(rows, "float32")
    return [10 * rows / cupy_seconds(lambda _: graph @ ill)]


def epidemics(module: str, runs: str) -> list[float]:
    """Well-mixed populations of 1,000 for 100 steps, all at once. It gives their mean size."""
    arrays = importlib.import_module(module)
    random, state = arrays.random.default_rng(1), arrays.zeros((int(runs), 1000), "int8")
    state[:, :10] = 1
    for _ in range(100):
        ill, chance = state == 1, random.random(state.shape)
        risk = -arrays.expm1(-0.5 * ill.mean(axis=1, keepdims=True))
        state += (state == 0) & (chance < risk) | ill & (chance < 0.1)
    return [float((state > 0).sum(axis=1).mean())]


def bergomi(steps: str) -> list[float]:
    """Samples a second of rough Bergomi's hybrid scheme, as far as each path's final price."""
    length, count, hurst = int(steps), 1 << 18, 0.07
    cupy = importlib.import_module("cupy")
    weights = cupy.fft.rfft(
        cupy.arange(1, length + 1, dtype="float32") ** (hurst - 0.5) / length**hurst, 2 * length
    )

    def draw(_: Any) -> None:
        driver, residual, own = cupy.random.standard_normal((3, count, length), "float32")
        exponent = cupy.fft.irfft(cupy.fft.rfft(driver, 2 * length) * weights)[:, :length] + 0.5 * residual
        volatility = 0.01 * cupy.exp(0.35 * exponent)
        cupy.exp((volatility * (0.44 * own - 0.9 * driver - volatility / 2)).sum(axis=1))

    return [count * length / cupy_seconds(draw)]


if __name__ == "__main__":
    print(*globals()[sys.argv[1]](*sys.argv[2:]))
