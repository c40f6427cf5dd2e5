"""Interpolation by radial basis functions, with SciPy's interface."""

import contextlib
from ctypes import byref, c_int64, c_void_p
from typing import Any

import numpy as np

from . import tables
from .arrays import NONE, NUMPY, Array, leading, require_shape, take, take_reals
from .context import Context, Process, alone, call, context_for, own, pieces
from .native import NO_CARD, library
from .ranks import agreed, gather, require_alike

# Up to so many points, and pairs of a point and a query, the CPU has finished before a GPU has started.
FEW_POINTS, FEW_PAIRS = 256, 1 << 21
LEAST_PAIRS = 1 << 24
FAST_EFFORT = 2048  # in pairs, of a query by the fast product

SINGULAR = ("determine a polynomial", "the same point")


def solve(*arguments: Any, **options: Any) -> None:
    """A singular system raises SciPy's error, which is also a ValueError."""
    try:
        call(*arguments, **options)
    except ValueError as error:
        if any(words in str(error) for words in SINGULAR):
            raise np.linalg.LinAlgError(*error.args) from None
        raise


class RBFInterpolator:
    """Interpolates the values `d` [n, ...] at the points `y` [n, dimensions], as SciPy's class does.

    It also has the kernels "spherical", "exponential" and "matern", and "auto" for epsilon and smoothing.
    Further keywords are parameters of `rbf`, such as with_variance, solver and tolerance. With `comm`, each
    rank gives its own samples, and may then ask about any queries by itself.
    """

    def __init__(
        self,
        y: Array,
        d: Array,
        neighbors: int | None = None,
        smoothing: Array | str = 0.0,
        kernel: str = "thin_plate_spline",
        epsilon: float | str | None = None,
        degree: int | None = None,
        *,
        comm: Any = None,
        **parameters: Any,
    ) -> None:
        if isinstance(smoothing, str):
            parameters["smoothing"], smoothing = smoothing, 0.0
        with agreed(comm):
            given = {"y": take(y, "y"), "d": take(d, "d"), "smoothing": take(smoothing, "smoothing")}
            points, values, smoothings = (kind.to_host(array) for kind, array in given.values())
            require_shape("y", points, "n", "dimensions")
            require_shape("d", values, len(points), *values.shape[1:])
            require_shape("smoothing", smoothings, *([len(points)] if smoothings.ndim else []))
            if np.iscomplexobj(points) or np.iscomplexobj(smoothings):
                raise ValueError("y and smoothing must be real")
            smoothings = np.broadcast_to(smoothings, len(points))
        if comm is not None:
            local = {"y": points, "d": values, "smoothing": smoothings}
            points, values, smoothings = (
                gather(comm, name, NUMPY, array)[0] for name, array in local.items()
            )
        if not points.size:
            raise ValueError(f"y has shape {list(points.shape)}; there must be a point, with a coordinate")
        self.d_shape, self.d_dtype = values.shape[1:], complex if np.iscomplexobj(values) else float
        self.y = np.array(points, float, order="C")
        self.d = np.array(values, self.d_dtype, order="C").reshape(len(points), -1).view(float)
        self.smoothing = np.array(smoothings, float)
        with agreed(comm):
            self.neighbors = None if neighbors is None else int(min(neighbors, len(points)))
            self.kernel = kernel.lower()
            self.epsilon = epsilon if isinstance(epsilon, str) else 1.0 if epsilon is None else float(epsilon)
            chosen: dict[str, object] = {"kernel": self.kernel, "degree": degree and int(degree)}
            if epsilon is not None:
                chosen["epsilon"] = epsilon if isinstance(epsilon, str) else abs(float(epsilon))
            if neighbors is not None:
                chosen |= {"neighbors": self.neighbors, "_keeps_repeats": True}  # SciPy counts each of them
            self._settings = tables.settings(dict(sorted((chosen | parameters).items())))
        require_alike(comm, "settings", self._settings)
        if parameters.get("realisations"):
            self.d_shape = (1 + int(parameters["realisations"]),)
        self._with_variance = bool(parameters.get("with_variance"))
        self._fits: dict[Context, c_void_p] = {}
        card = leading([kind for kind, _ in given.values()]).card
        self._fit(self._context(card, 0) if comm is None else context_for(card, comm))

    def _context(self, card: int, queries: int) -> Context:
        few = len(self.y) <= FEW_POINTS and len(self.y) * queries <= FEW_PAIRS
        if card == NO_CARD and few and Process.options.backend == "auto":
            return alone("cpu", NO_CARD)
        for context in self._fits:
            if card == context.card or (card == NO_CARD and len(self.y) > FEW_POINTS):
                return context
        return context_for(card)

    def _fit(self, context: Context) -> c_void_p:
        """Once for each device that is asked."""
        if context in self._fits:
            return self._fits[context]
        handle, _ = own(self, library().simgpu_rbf_destroy)
        # With no columns there is nothing to fit, but the points and settings are still checked.
        values = self.d if self.d.size else np.zeros((len(self.y), 1))
        arrays = [NUMPY.dense(array, "float64") for array in (self.y, values, self.smoothing)]
        views = arrays[0].view, arrays[1].view, arrays[2].view if self.smoothing.any() else NONE
        shape = self.y.shape[1], values.shape[1]
        with contextlib.closing(context.bar("rbf", "iteration")) as bar:
            solve(
                library().simgpu_rbf_fit,
                context.handle,
                self._settings,
                *shape,
                *views,
                byref(handle),
                bar=bar,
            )
        return self._fits.setdefault(context, handle)

    def read(self, name: str) -> Any:
        """What the fit has found, as a flat NumPy array: its epsilon, say, or a validation's rmse."""
        fit, count = self._fit(next(iter(self._fits), None) or self._context(NO_CARD, 0)), c_int64()
        call(library().simgpu_rbf_read, fit, name.encode(), NONE, byref(count))
        found = NUMPY.empty((count.value,), "float64")
        call(library().simgpu_rbf_read, fit, name.encode(), found.view, None)
        return found.array

    def __getstate__(self) -> dict[str, Any]:
        """A copy fits again at its first call."""
        return {**vars(self), "_fits": {}}

    def __call__(self, x: Array, *, return_variance: bool = False) -> Any:
        """The estimates [m, ...] at `x` [m, dimensions], in its kind; and perhaps their variances [m]."""
        kind, queries = take_reals(x, "x")
        require_shape("x", queries.array, "m", self.y.shape[1])
        if return_variance and not self._with_variance:
            raise ValueError("return_variance needs an interpolator that was made with with_variance=True")
        count = queries.array.shape[0]
        context = self._context(kind.card, count)
        fit = self._fit(context)
        estimate = kind.empty((count, *self.d_shape), "complex128" if self.d_dtype is complex else "float64")
        filled = estimate if self.d.size else kind.empty((count,), "float64")
        variance = kind.empty((count,), "float64") if return_variance else None
        effort = self.neighbors**3 if self.neighbors else len(self.y) ** (2 if self._with_variance else 1)
        if effort > FAST_EFFORT and self.read("order")[0]:
            effort = FAST_EFFORT
        for piece in pieces(context, "rbf", "query", count, max(LEAST_PAIRS // effort, 8)):
            views = queries.rows(*piece), filled.rows(*piece), variance.rows(*piece) if variance else NONE
            solve(library().simgpu_rbf_evaluate, fit, *views)
        result = kind.finish(estimate.array)
        return (result, kind.finish(variance.array)) if variance else result
