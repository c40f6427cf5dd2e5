"""Single calls that work on the caller's arrays where they are."""

import contextlib
import functools
from typing import Any, NamedTuple

import numpy as np

from . import native, tables
from .arrays import NONE, NUMPY, Array, Dense, Kind, leading, require_shape, storage_type, take, take_reals
from .context import call, context_for, pieces
from .native import library
from .ranks import agreed, require_alike
from .simulation import Immediate

PRECISIONS = {"f64": "float64", "f32": "float32"}
LEAST_SAMPLES = 1 << 22


class Forces(NamedTuple):
    acceleration: Array
    potential: Array


class Projection(NamedTuple):
    screen: Array
    image: Array


def type_of(precision: object) -> str:
    if str(precision).lower() not in PRECISIONS:
        raise ValueError(f"precision={precision}: it must be one of {'|'.join(PRECISIONS)}")
    return PRECISIONS[str(precision).lower()]


def one_for_each(value: Array, name: str, count: int) -> tuple[Kind, Dense]:
    """One number serves all."""
    kind, values = take_reals(value, name)
    if not values.array.shape:
        return NUMPY, NUMPY.dense(np.full(count, float(values.array)), "float64")
    require_shape(name, values.array, count)
    return kind, values


@functools.cache
def direct_defaults() -> dict[str, Any]:
    return {"G": 1, **{name: tables.default("nbody", name) for name in ("softening", "precision", "method")}}


def gravity(position: Array, mass: Array, *, comm: Any = None, **parameters: Any) -> Forces:
    """The acceleration [n,3] and the potential [n] of each body, in f64.

    It takes the parameters of `nbody`, such as G, softening, method and precision. With `comm`, each rank
    gives its own bodies, and gets the forces of all on those.
    """
    given = {name: value for name, value in parameters.items() if value is not None}
    law = direct_defaults() | given
    if len(law) == len(direct_defaults()) and law["method"] == "direct" and np.ndim(law["softening"]) == 0:
        # A job finds the same fault, and says more about it.
        with contextlib.suppress(ValueError, TypeError, OverflowError):
            return direct_sum(position, mass, law, comm)
    with Immediate("nbody", comm=comm, position=position, mass=mass, **given) as bodies:
        return Forces(bodies["acceleration"], bodies["potential"])


def direct_sum(position: Array, mass: Array, law: dict[str, Any], comm: Any) -> Forces:
    with agreed(comm):
        position_kind, positions = take_reals(position, "position")
        require_shape("position", positions.array, "n", 3)
        count = positions.array.shape[0]
        mass_kind, masses = one_for_each(mass, "mass", count)
        kind = leading((position_kind, mass_kind))
        acceleration, potential = kind.empty((count, 3), "float64"), kind.empty((count,), "float64")
        numbers = float(law["G"]), float(law["softening"]), native.TYPES.index(type_of(law["precision"]))
    require_alike(comm, "G, softening and precision", numbers)
    views = positions.view, masses.view, acceleration.view, potential.view
    call(library().simgpu_gravity, context_for(kind.card, comm).handle, *numbers, *views)
    return Forces(kind.finish(acceleration.array), kind.finish(potential.array))


def project(points: Array, weight: Array = None, *, comm: Any = None, **camera: Any) -> Projection:
    """Points [n,3] through the camera of `project`: their screen positions [n,3], and an image.

    With `comm`, each rank gives its own points, and gets their positions and the image of all.
    """
    # A job subtracts the target before it rounds to f32, so that map coordinates keep their detail.
    rounds = (
        str(camera.get("precision")).lower() == "f32" and storage_type(take(points, "points")[1]) != "float32"
    )
    if comm is not None or rounds:
        with Immediate("project", comm=comm, points=points, weight=weight, **camera) as job:
            job.finish()
            return Projection(job["screen"], job["image"])
    dtype = type_of(camera.pop("precision", None) or tables.default("project", "precision"))
    points_kind, dense = take_reals(points, "points", dtype)
    require_shape("points", dense.array, "n", 3)
    count = dense.array.shape[0]
    weight_kind, weights = (NUMPY, None) if weight is None else one_for_each(weight, "weight", count)
    kind = leading((points_kind, weight_kind))
    leading_words = library().simgpu_project, context_for(kind.card).handle, tables.settings(camera)
    sizes = [camera.get(name) for name in ("height", "width")]
    if any(size is not None for size in sizes):
        call(*leading_words, NONE, NONE, NONE, NONE)  # refuses a bad size before it is allocated
    shape = [
        int(float(size or tables.default("project", name)))
        for size, name in zip(sizes, ("height", "width"), strict=True)
    ]
    screen, image = kind.empty((count, 3), dtype), kind.empty(shape, "float64")
    call(*leading_words, dense.view, weights.view if weights else NONE, screen.view, image.view)
    return Projection(kind.finish(screen.array), kind.finish(image.array))


def paths(
    process: str | None = None,
    *,
    count: int,
    xi: Array = None,
    first: int = 0,
    comm: Any = None,
    like: Array = None,
    **parameters: Any,
) -> Array:
    """Random paths number `first` on: [count, steps] for fgn, and else [count, steps + 1].

    It takes the parameters of `paths`, such as hurst, steps and seed; `run` also gives first passages and
    prices. They come in the kind of `like`. With `comm`, each rank gets its own part of the `count`.
    """
    with agreed(comm):
        dtype = type_of(parameters.pop("precision", None) or tables.default("paths", "precision"))
        if not all(0 <= number <= 1e13 and number == int(number) for number in (first, count)):
            raise ValueError(f"count={count} and first={first}: each must be a whole number in [0, 1e13]")
        xi_kind, variances = (NUMPY, None) if xi is None else take_reals(xi, "xi")
        if variances and len(variances.array.shape) > 1:
            raise ValueError('xi must be one value, or one a step; simgpu.run("paths") also takes a table')
        kind = xi_kind if like is None else take(like, "like")[0]
        settings = tables.settings({"process": process, **dict(sorted(parameters.items()))})
    first, count = int(first), int(count)
    require_alike(comm, "settings", (settings, dtype, first, count))
    context = context_for(leading((kind, xi_kind)).card, comm)
    if comm is not None:
        start, stop = (count * rank // comm.size for rank in (comm.rank, comm.rank + 1))
        first, count = first + start, stop - start
    draw = functools.partial(
        call, library().simgpu_paths, context.handle, settings, variances.view if variances else NONE
    )
    try:
        columns = int(float(parameters["steps"])) + (
            (process or tables.default("paths", "process")).lower() != "fgn"
        )
        drawn = kind.empty((count, columns), dtype)
    except Exception:
        draw(0, 0, NONE)  # the library says best what is wrong
        raise
    for done, size in pieces(context, "paths", "path", count, max(LEAST_SAMPLES // max(columns, 1), 2)):
        draw(first + done, size, drawn.rows(done, size))
    return kind.finish(drawn.array)
