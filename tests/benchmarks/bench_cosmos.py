"""A universe from its start to today, one force on a clustered box, and groups beside jz-tree's."""

import functools
import importlib
import importlib.util
import itertools
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from bench import Bench, Case, median_seconds, seconds_of

SIDE, BOX = 256, 250
GPU = "workload=nbody precision=f32 series_every=0 --backend cuda"
UNIVERSE = (
    f"{GPU} generate=universe count={SIDE**3} box={BOX} t_end=1 fixed_amplitude=true"
    " omega_matter=0.3 omega_baryon=0.045 hubble=0.7 n_s=0.96 sigma8=0.8"
)


def run_on(bench: Bench, position: Any, arguments: str) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as folder:
        with h5py.File(Path(folder) / "in.h5", "w") as file:
            file["position"] = position
        return bench.run(f"{folder}/in.h5 {GPU} mass=1 {arguments}")


def jztree_rate(points: Any) -> float:
    """It finds labels alone, with no catalogue."""
    jax, fof = importlib.import_module("jax"), importlib.import_module("jztree.fof")
    on_card, label = jax.numpy.asarray(points), jax.jit(lambda x: fof.fof_labels(x, 0.2 / SIDE, 1.0))
    return len(points) / median_seconds(lambda: jax.block_until_ready(label(on_card)))


def cases(bench: Bench) -> Iterator[Case]:
    if not bench.has_gpu:
        return

    @functools.cache
    def today() -> tuple[float, Any]:
        with tempfile.TemporaryDirectory() as folder:
            bench.launch(UNIVERSE, folder)
            with h5py.File(Path(folder) / "result.h5") as result:
                return seconds_of(result["run"].attrs), result["position"][:].astype(np.float32)

    def force() -> float:
        """Of eight copies of that universe, in steps too short to change it."""
        corners = np.array(list(itertools.product((0, BOX), repeat=3)), dtype=np.float32)
        copies = (corners[:, None] + today()[1]).reshape(-1, 3)
        steps = "softening=0.0326 softening_kernel=spline integrator=leapfrog dt=1e-9 steps=4"
        return float(run_on(bench, copies, f"box={2 * BOX} {steps} energy_tolerance=inf")["rate"])

    @functools.cache
    def points() -> Any:
        return np.random.default_rng(0).random((SIDE**3, 3), dtype=np.float32)

    def groups() -> float:
        return SIDE**3 / float(run_on(bench, points(), "box=1 linking_length=0.2")["group_seconds"])

    yield Case(
        "cosmos f32 gpu whole run n=256^3", lambda: SIDE**3 / today()[0], "in 60 s", lambda: SIDE**3 / 60
    )
    yield Case("cosmos f32 gpu force n=512^3", force, "200 M a second", lambda: 2e8)
    if importlib.util.find_spec("jztree"):
        yield Case("cosmos f32 gpu groups n=256^3", groups, "jz-tree", lambda: jztree_rate(points()))
