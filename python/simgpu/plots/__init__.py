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


def names_of(kinds: list[Kind]) -> list[str]:
    return list(dict.fromkeys(kind.name for kind in kinds))


def kinds_named(name: str | None) -> list[Kind]:
    kinds = [kind for kind in KINDS if name in (None, kind.name)]
    if not kinds:
        raise ValueError(f"kind is {name}; it must be one of {', '.join(names_of(KINDS))}")
    return kinds


def lacking(kinds: list[Kind]) -> ValueError:
    names = names_of(kinds)
    hints = {"halos": "nbody finds them with linking_length", "spectrum": "nbody has one with spectrum_mesh"}
    hints["variogram"] = "rbf has one with sill and range, or variogram=fit"
    hint = hints.get(names[0], "project draws its own image.png")
    return ValueError(f"it has no {' or '.join(names)}; {hint}")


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


def plot(source: "Result | Simulation | Kriging | str | os.PathLike[str]", kind: str | None = None) -> Figure:
    """Draws a result, a simulation, a fitted Kriging, an output folder, or its result.h5 or CSV table.

    `kind` is series, orbits, spectrum, halos, field, smile, paths, variogram or curve. By default it is
    the first of these that it has.
    """
    if isinstance(source, str | os.PathLike):
        found, arrays = read(file_in(Path(source)), kinds_named(kind))
    else:
        result = source._as_result() if hasattr(source, "_as_result") else source
        if not hasattr(result, "keys"):
            raise TypeError(
                f"plot takes a result, a Simulation, a Kriging or a path, not {type(source).__name__}"
            )
        found, arrays = read_result(in_memory(result), kinds_named(kind))
    return found.draw(arrays)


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
        counts = project(points, comm=comm, **camera).image
        if smoothing is None:
            smoothing = 20 if workload.fields["position"].width == 3 and round(counts.sum()) >= 1000 else 0
        if not smoothing >= 0:
            raise ValueError(f"smoothing={smoothing}: it must be 0 or more")
        return draw_weights(counts, smoothing)
    if smoothing is not None:
        camera["smoothing"] = smoothing
    if camera:
        raise ValueError(f"only bodies and agents take a camera, so {', '.join(camera)} is of no use here")
    simulation.finish()
    result = in_memory(simulation)
    if "image" in result:
        return draw_weights(result["image"])
    if "axis_2" in result and "axis_3" not in result:
        return draw_surface(result["axis_1"], result["axis_2"], result["estimate"])
    return plot(simulation)
