"""The fft and rfft families of scipy.fft. The module is also a backend: scipy.fft.set_backend(simgpu.fft)."""

import math
import operator
import os
from collections.abc import Sequence
from ctypes import c_int64
from typing import Any, Protocol

import numpy as np
from numpy.fft import fftfreq, rfftfreq

from .arrays import COMPLEX_OF, REAL_OF, Array, Kind, dtype_of, storage_type, take
from .context import call, context_for
from .native import library

__all__ = [
    "fft",
    "fft2",
    "fftfreq",
    "fftn",
    "fftshift",
    "ifft",
    "ifft2",
    "ifftn",
    "ifftshift",
    "irfft",
    "irfft2",
    "irfftn",
    "rfft",
    "rfft2",
    "rfftfreq",
    "rfftn",
]

FORWARD, INVERSE, REAL_FORWARD, REAL_INVERSE = range(4)
AXES_AT_ONCE = 3
# The power of the number of points that each norm divides a forward transform by.
NORMS = {None: 0, "backward": 0, "ortho": 0.5, "forward": 1}
Integers = int | Sequence[int] | None


class Unsupported(ValueError):
    """SciPy can do it, so the backend declines."""


def integers(name: str, given: Any) -> list[int]:
    try:
        return [operator.index(each) for each in (given if np.iterable(given) else [given])]
    except TypeError:
        raise ValueError(f"{name} must be a whole number, or a sequence of them") from None


def settle_axes(shape: Sequence[int], s: Integers, axes: Integers) -> tuple[list[int], list[int]]:
    """The transformed axes, counted from 0, and the length along each."""
    lengths = None if s is None else integers("s", s)
    chosen = range(-len(shape if lengths is None else lengths), 0) if axes is None else integers("axes", axes)
    if not all(-len(shape) <= axis < len(shape) for axis in chosen):
        raise ValueError(f"the transform needs axes {list(chosen)}, but x has {len(shape)}")
    chosen = [axis % len(shape) for axis in chosen]
    if len(set(chosen)) < len(chosen):
        raise ValueError("an axis is given twice")
    if lengths is not None and len(lengths) != len(chosen):
        raise ValueError("s and axes must be equally long")
    lengths = [-1] * len(chosen) if lengths is None else lengths
    return chosen, [
        shape[axis] if length == -1 else length for axis, length in zip(chosen, lengths, strict=True)
    ]


def resized(kind: Kind, x: Array, axis: int, length: int) -> Array:
    """Cut, or padded with zeros."""
    if length <= x.shape[axis]:
        return x if length == x.shape[axis] else x[(*[slice(None)] * axis, slice(length), ...)]
    padding = [*x.shape[:axis], length - x.shape[axis], *x.shape[axis + 1 :]]
    return kind.joined([x, kind.zeros(padding, x)], axis)


def along(kind: Kind, x: Array, operation: int, axes: list[int], lengths: list[int], real: str) -> Array:
    """One call of the library, which transforms the last axes of an array."""
    ends = list(range(x.ndim - len(axes), x.ndim))
    if axes != ends:
        x = kind.xp.moveaxis(x, tuple(axes), tuple(ends))
    batch, whole = tuple(x.shape[: ends[0]]), COMPLEX_OF[real]
    source = kind.dense(x, real if operation == REAL_FORWARD else whole, copy=operation == REAL_INVERSE)
    shape = [*lengths[:-1], lengths[-1] // 2 + 1] if operation == REAL_FORWARD else lengths
    target = kind.empty((*batch, *shape), real if operation == REAL_INVERSE else whole)
    sizes = len(axes), (c_int64 * len(axes))(*lengths), math.prod(batch)
    call(library().simgpu_fft, context_for(kind.card).handle, operation, *sizes, source.view, target.view)
    result = kind.finish(target.array)
    return result if axes == ends else kind.xp.moveaxis(result, tuple(ends), tuple(axes))


def checked(
    x: Array, operation: int, norm: str | None, workers: int | None, plan: object
) -> tuple[Kind, Array]:
    if plan is not None:
        raise NotImplementedError("simgpu keeps its own plans, so plan must be None")
    if isinstance(x, np.ma.MaskedArray) and x.mask.any():
        raise ValueError("x has masked values; fill them in")
    kind, x = take(x, "x")
    if operation == REAL_FORWARD and storage_type(x) in REAL_OF:
        raise TypeError("x must be real")
    if dtype_of(x) in ("float128", "complex256"):
        raise Unsupported("x is in long double, which simgpu would round; convert it to f64")
    if norm not in NORMS:
        raise ValueError(f'norm is {norm!r}; it must be "backward", "ortho" or "forward"')
    if workers is not None and (not operator.index(workers) or workers < -(os.cpu_count() or 1)):
        raise ValueError(f"workers is {workers}; it must be above 0, or count back from the number of cores")
    return kind, x


def transform(
    kind: Kind, x: Array, operation: int, axes: list[int], lengths: list[int], norm: str | None
) -> Array:
    stored = storage_type(x)
    if not axes and operation >= REAL_FORWARD:
        raise ValueError("a real transform needs an axis")
    if not axes:
        return x
    if min(lengths) < 1:
        raise ValueError(f"the transform's lengths are {lengths}; each must be 1 or more")
    for axis, length in zip(axes, lengths, strict=True):
        x = resized(
            kind, x, axis, length // 2 + 1 if operation == REAL_INVERSE and axis == axes[-1] else length
        )
    real, inverse = "float32" if stored in ("float32", "complex64") else "float64", operation % 2
    # The last axes come first, unless their result is real.
    groups = [slice(max(end - AXES_AT_ONCE, 0), end) for end in range(len(axes), 0, -AXES_AT_ONCE)]
    for group in reversed(groups) if inverse else groups:
        x = along(kind, x, operation if group == groups[0] else inverse, axes[group], lengths[group], real)
    if NORMS[norm]:
        x *= math.prod(lengths) ** (NORMS[norm] if inverse else -NORMS[norm])
    return x


def one_axis(name: str, operation: int) -> "OneAxis":
    def function(
        x: Array,
        n: int | None = None,
        axis: int = -1,
        norm: str | None = None,
        overwrite_x: bool = False,
        workers: int | None = None,
        *,
        plan: None = None,
    ) -> Array:
        kind, x = checked(x, operation, norm, workers, plan)
        if n is not None and n < 1:
            raise ValueError(f"n is {n}; it must be 1 or more")
        if not -x.ndim <= operator.index(axis) < x.ndim:
            raise IndexError(f"there is no axis {axis}, as x has {x.ndim}")
        usual = 2 * (x.shape[axis] - 1) if operation == REAL_INVERSE else x.shape[axis]
        return transform(
            kind, x, operation, [axis % x.ndim], [usual if n is None else operator.index(n)], norm
        )

    describe(function, name)
    return function


def many_axes(name: str, operation: int, usual_axes: Integers) -> "ManyAxes":
    def function(
        x: Array,
        s: Integers = None,
        axes: Integers = usual_axes,
        norm: str | None = None,
        overwrite_x: bool = False,
        workers: int | None = None,
        *,
        plan: None = None,
    ) -> Array:
        kind, x = checked(x, operation, norm, workers, plan)
        if operation < REAL_FORWARD and axes is not None and not np.size(axes):
            return x
        chosen, lengths = settle_axes(x.shape, s, axes)
        if operation == REAL_INVERSE and s is None and lengths:
            lengths[-1] = 2 * (lengths[-1] - 1) or 1
        return transform(kind, x, operation, chosen, lengths, norm)

    describe(function, name)
    return function


def describe(function: Any, name: str) -> None:
    function.__name__ = function.__qualname__ = name
    function.__doc__ = (
        f"As scipy.fft.{name}, on the device of `x`. It never overwrites `x`, and ignores `workers`."
    )


def shifted(x: Array, axes: Integers, sign: int) -> Array:
    kind, x = take(x, "x")
    chosen = tuple(range(x.ndim) if axes is None else integers("axes", axes))
    return kind.xp.roll(
        x, tuple(sign * (x.shape[axis] // 2) for axis in chosen), **{kind.axes_keyword: chosen}
    )


def fftshift(x: Array, axes: Integers = None) -> Array:
    """Moves frequency 0 to the middle."""
    return shifted(x, axes, 1)


def ifftshift(x: Array, axes: Integers = None) -> Array:
    """Undoes fftshift."""
    return shifted(x, axes, -1)


class OneAxis(Protocol):
    def __call__(
        self,
        x: Array,
        n: int | None = ...,
        axis: int = ...,
        norm: str | None = ...,
        overwrite_x: bool = ...,
        workers: int | None = ...,
        *,
        plan: None = ...,
    ) -> Array: ...


class ManyAxes(Protocol):
    def __call__(
        self,
        x: Array,
        s: Integers = ...,
        axes: Integers = ...,
        norm: str | None = ...,
        overwrite_x: bool = ...,
        workers: int | None = ...,
        *,
        plan: None = ...,
    ) -> Array: ...


fft, ifft = one_axis("fft", FORWARD), one_axis("ifft", INVERSE)
rfft, irfft = one_axis("rfft", REAL_FORWARD), one_axis("irfft", REAL_INVERSE)
fft2, ifft2 = many_axes("fft2", FORWARD, (-2, -1)), many_axes("ifft2", INVERSE, (-2, -1))
rfft2, irfft2 = many_axes("rfft2", REAL_FORWARD, (-2, -1)), many_axes("irfft2", REAL_INVERSE, (-2, -1))
fftn, ifftn = many_axes("fftn", FORWARD, None), many_axes("ifftn", INVERSE, None)
rfftn, irfftn = many_axes("rfftn", REAL_FORWARD, None), many_axes("irfftn", REAL_INVERSE, None)

__ua_domain__ = "numpy.scipy.fft"


def __ua_function__(method: Any, arguments: Sequence[Any], keywords: dict[str, Any]) -> Any:
    if method.__name__ not in __all__:
        return NotImplemented
    try:
        return globals()[method.__name__](*arguments, **keywords)
    except Unsupported:
        return NotImplemented
