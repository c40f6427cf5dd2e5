"""Plots of results, as matplotlib figures."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.figure import Figure

from .kinds import KINDS, Kind
from .picture import draw_surface, draw_weights
from .sources import Arrays, Source, in_memory, on_host, open_file, read_table

__all__ = ["KINDS", "file_in", "image", "kinds_named", "names_of", "plot", "read"]

if TYPE_CHECKING:
    from ..kriging import Kriging
    from ..simulation import Result, Simulation

MAKERS = {
    "series": "nbody and agents have one",
    "orbits": "nbody has them with snapshot_every",
    "spectrum": "fft has one with operation=spectrum, and nbody with spectrum_mesh",
    "halos": "nbody finds them with linking_length",
    "field": "fft has one from a transform, poisson or random_field",
    "smile": "paths has one with process=rbergomi and strike",
    "paths": "the workload paths draws them",
    "variogram": "rbf has one with sill and range, or variogram=fit",
    "curve": "rbf has one on a 1-D grid",
}


def names_of(kinds: list[Kind]) -> list[str]:
    return list(dict.fromkeys(kind.name for kind in kinds))


def kinds_named(name: str | None) -> list[Kind]:
    kinds = [kind for kind in KINDS if name in (None, kind.name)]
    if not kinds:
        raise ValueError(f"kind={name}: it must be one of {'|'.join(names_of(KINDS))}")
    return kinds


def lacking(kinds: list[Kind]) -> ValueError:
    names = names_of(kinds)
    if len(names) > 1:
        return ValueError(f"it has no {'|'.join(names)}; project draws its own image.png")
    return ValueError(f"it has no {names[0]}; {MAKERS[names[0]]}")


def read_result(result: Source, kinds: list[Kind]) -> tuple[Kind, Arrays]:
    members = {f"{result['workload']}/{name}" for name in result if "workload" in result.names}
    for kind in kinds:
        if members.intersection(kind.members):
            return kind, kind.of_result(result)
    raise lacking(kinds)


def read(path: Path, kinds: list[Kind]) -> tuple[Kind, Arrays]:
    if path.suffix != ".csv":
        with open_file(path) as result:
            return read_result(result, kinds)
    columns = read_table(path)
    for kind in kinds:
        if kind.column in columns:
            return kind, kind.of_table(columns)
    raise lacking(kinds)


def file_in(path: Path) -> Path:
    """An output folder stands for its result, or else for its table."""
    if not path.is_dir():
        return path
    for choice in [path / "result.h5", *(path / f"{kind.name}.csv" for kind in KINDS)]:
        if choice.exists():
            return choice
    raise ValueError("it has no results; has the job finished?")


def result_of(source: Any) -> Source:
    """A simulation that takes no steps has none until it is finished."""
    if hasattr(source, "_as_result"):
        return in_memory(source._as_result())
    if not hasattr(source, "keys"):
        raise TypeError(
            f"plot takes a result, a Simulation, a Kriging or a path, not {type(source).__name__}"
        )
    if hasattr(source, "finish") and not source.workload.takes_steps:
        source.finish()
    return in_memory(source)


def picture_of(result: Source) -> Figure | None:
    """What the program would draw by itself."""
    if "image" in result and result["workload"] == "project":
        return draw_weights(result["image"])
    if "axis_2" in result and "axis_3" not in result and result["workload"] == "rbf":
        return draw_surface(result["axis_1"], result["axis_2"], result["estimate"])
    return None


def plot(source: "Result | Simulation | Kriging | str | os.PathLike[str]", kind: str | None = None) -> Figure:
    """Draws a result, a simulation, a fitted Kriging, an output folder, or its result.h5 or CSV table.

    `kind` is series, orbits, spectrum, halos, field, smile, paths, variogram or curve. By default it is
    the first of these that it has. In memory, an image or a surface stands for the program's own picture.
    """
    if isinstance(source, str | os.PathLike):
        found, arrays = read(file_in(Path(source)), kinds_named(kind))
    else:
        result = result_of(source)
        if kind is None and "variogram/gamma" not in result and (picture := picture_of(result)):
            return picture
        found, arrays = read_result(result, kinds_named(kind))
    return found.draw(arrays)


def bulk_camera(points: Any, comm: Any, pixels: int) -> dict[str, Any]:
    """As in frames, it shows the middle 96% on each axis with a margin, since some bodies may be far out."""
    sample = points[:: len(points) // 4096 | 1]
    sample = np.sort(sample if comm is None else np.concatenate(comm.allgather(sample)), axis=0)
    low, high = sample[len(sample) // 50], sample[-1 - len(sample) // 50]
    reach = 0.6 * float(np.linalg.norm(high - low) if len(sample) < 50 else np.max(high - low))
    return {"target": (low + high) / 2, "distance": 7 * reach, "focal": 3.0 * pixels} if reach > 0 else {}


def image(simulation: "Simulation", comm: Any, smoothing: float | None = None, **camera: Any) -> Figure:
    from ..calls import project

    workload = simulation.workload
    if workload.takes_steps:
        if "position" not in workload.fields:
            raise ValueError("the simulation has no position to draw")
        position = on_host(simulation["position"])
        points = np.zeros((len(position), 3))
        points[:, : workload.fields["position"].width] = position.reshape(
            -1, workload.fields["position"].width
        )
        if "frame_smoothing" in camera:
            raise ValueError("a picture takes frame_smoothing as smoothing")
        bodies = workload.name == "nbody"
        if bodies and not camera.keys() & {"target", "distance", "focal"}:
            camera |= bulk_camera(
                points, comm, min(int(camera.get(side, 800)) for side in ("width", "height"))
            )
        counts = project(points, comm=comm, **camera).image
        if smoothing is None:
            samples = bodies and round(counts.sum()) >= 1000 and np.any(simulation["softening"])
            smoothing = 20 if samples or (not bodies and workload.fields["position"].width == 3) else 0
        if not smoothing >= 0:
            raise ValueError(f"smoothing={smoothing}: it must be 0 or more")
        return draw_weights(counts, smoothing)
    if smoothing is not None:
        camera["smoothing"] = smoothing
    if camera:
        raise ValueError(f"only bodies and agents take a camera, so {', '.join(camera)} is of no use here")
    simulation.finish()
    return picture_of(in_memory(simulation)) or plot(simulation)
