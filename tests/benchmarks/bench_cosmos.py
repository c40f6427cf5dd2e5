"""A universe from its start to today, one force on a clustered box, and groups beside jz-tree's."""

import functools
import itertools
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from bench import Bench, Case, peer, seconds_of

SIDE, BOX, BYTES_A_BODY = 256, 250, 174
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


def cases(bench: Bench) -> Iterator[Case]:
    if not bench.has_gpu:
        return

    @functools.cache
    def today() -> tuple[float, Any, int]:
        with tempfile.TemporaryDirectory() as folder:
            bench.launch(UNIVERSE, folder)
            with h5py.File(Path(folder) / "result.h5") as result:
                run = result["run"].attrs
                return seconds_of(run), result["position"][:].astype(np.float32), int(run["block_steps"])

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

    # No peer runs a universe on a card, so the limit is one reading and one writing of a job's memory.
    copy = bench.limit("bytes", 2 * BYTES_A_BODY)
    yield Case(
        "cosmos f32 gpu whole run n=256^3",
        lambda: SIDE**3 / today()[0],
        "a copy a step",
        lambda: copy() / today()[2],
    )
    yield Case("cosmos f32 gpu force n=512^3", force, "a copy", copy)
    yield Case("cosmos f32 gpu groups n=256^3", groups, "jz-tree", peer("jztree", "jztree", SIDE))
