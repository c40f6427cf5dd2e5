"""Kriging, in scikit-learn's manner."""

import dataclasses
import importlib
from collections.abc import Sequence
from typing import Any

import numpy as np

from .arrays import Array, take
from .rbf import RBFInterpolator

# Up to so many points, the first fit is one that has variances.
VARIANCE_POINTS = 5000
VARIOGRAM = ("distance", "gamma", "pairs", "model_distance", "model")


def on_host(array: Array, name: str) -> Any:
    kind, taken = take(array, name)
    return np.asarray(kind.to_host(taken), float)


def with_drift(X: Array, drift: Array | None) -> Any:  # noqa: N803
    """The library takes drift as more columns of the points."""
    if drift is None:
        return X
    points, covariates = on_host(X, "X"), on_host(drift, "drift")
    if points.ndim != 2 or covariates.ndim not in (1, 2) or len(covariates) != len(points):
        raise ValueError(
            f"X has shape {list(points.shape)}, and drift {list(covariates.shape)};"
            " they must be [n, dimensions], and [n] or [n, covariates]"
        )
    return np.column_stack([points, covariates])


@dataclasses.dataclass(eq=False)
class Kriging:
    """Ordinary or universal kriging, with the parameters of `rbf`.

    Those of `sill`, `range` and `nugget` that are None are fitted to the variogram. After `fit` they
    are `sill_`, `range_` and `nugget_`, beside `variogram_` and, with `cross_validate`, `validation_`.
    `simgpu.plot` then draws the variogram.
    """

    kernel: str = "spherical"
    sill: float | None = None
    range: float | None = None
    nugget: float | None = None
    nu: float | None = None
    anisotropy: Sequence[float] | None = None
    geometry: str = "flat"
    degree: int = 0
    neighbors: int | None = None
    bins: int | None = None
    cutoff: float | None = None
    cross_validate: bool = False

    def get_params(self, deep: bool = True) -> dict[str, Any]:  # noqa: ARG002
        return {field.name: getattr(self, field.name) for field in dataclasses.fields(self)}

    def set_params(self, **parameters: Any) -> "Kriging":
        for name, value in parameters.items():
            if name not in self.get_params():
                raise ValueError(f"Kriging has no parameter {name}; it has {', '.join(self.get_params())}")
            setattr(self, name, value)
        return self

    def __sklearn_tags__(self) -> Any:
        utils = importlib.import_module("sklearn.utils")
        return utils.Tags("regressor", utils.TargetTags(required=True), regressor_tags=utils.RegressorTags())

    def fit(self, X: Array, y: Array, drift: Array | None = None) -> "Kriging":  # noqa: N803
        """The values `y` [n] at the points `X` [n, dimensions], with any covariates [n] or [n, q] there."""
        points, values = on_host(with_drift(X, drift), "X"), on_host(y, "y")
        if points.ndim != 2 or values.shape != points.shape[:1]:
            raise ValueError(
                f"X has shape {list(points.shape)}, and y {list(values.shape)};"
                " they must be [n, dimensions] and [n]"
            )
        drifts = 0 if drift is None else int(np.prod(np.shape(drift)[1:]))
        settings = {name: value for name, value in self.get_params().items() if value is not None}
        settings |= {"variogram": "fit", "drifts": drifts, "_keeps_repeats": False}
        settings["with_variance"] = self.neighbors is not None or len(points) <= VARIANCE_POINTS
        model = RBFInterpolator(points, values, **settings)
        self.n_features_in_ = points.shape[1] - drifts
        self.sill_, self.range_, self.nugget_ = (
            float(model.read(name)[0]) for name in ("sill", "range", "nugget")
        )
        self.variogram_ = {name: model.read(name) for name in VARIOGRAM}
        if self.cross_validate:
            self.validation_ = {name: float(model.read(name)[0]) for name in ("rmse", "mean_squared_z")}
            self.validation_["error"] = model.read("error")
        found = {"sill": self.sill_, "range": self.range_, "nugget": self.nugget_, "cross_validate": False}
        self._model, self._settings = model, settings | found
        return self

    def _require_fit(self) -> None:
        if not hasattr(self, "_model"):
            raise ValueError("this Kriging is not fitted yet; call fit first")

    def _as_result(self) -> dict[str, Any]:
        """The model and its variogram, by the names that a job's result has for them."""
        self._require_fit()
        model = {name: self._settings[name] for name in ("kernel", "sill", "range", "nugget")}
        return {"workload": "rbf", **model} | {
            f"variogram/{name}": self.variogram_[name] for name in VARIOGRAM
        }

    def _queries(self, X: Array, drift: Array | None) -> Any:  # noqa: N803
        self._require_fit()
        if (drift is not None) != bool(self._settings["drifts"]):
            raise ValueError("drift must be given both to fit and where it estimates, or to neither")
        if drift is not None and np.shape(X)[1:] != (self.n_features_in_,):
            raise ValueError(f"X has shape {list(np.shape(X))}; it must be [m, {self.n_features_in_}]")
        return with_drift(X, drift)

    def _refit(self, **changes: Any) -> RBFInterpolator:
        return RBFInterpolator(self._model.y, self._model.d[:, 0], **self._settings | changes)

    def predict(self, X: Array, return_std: bool = False, drift: Array | None = None) -> Any:  # noqa: N803
        """The estimates [m] at `X` [m, dimensions]; and perhaps a new measurement's standard errors."""
        queries = self._queries(X, drift)
        if not return_std:
            return self._model(queries)
        if not self._settings["with_variance"]:
            self._model = self._refit(with_variance=True)
            self._settings["with_variance"] = True
        estimate, variance = self._model(queries, return_variance=True)
        return estimate, variance**0.5

    def sample(
        self,
        X: Array,  # noqa: N803
        n_samples: int = 1,
        random_state: Any = 0,
        drift: Array | None = None,
    ) -> Any:
        """Conditional Gaussian fields at `X`, as [m, n_samples]. A seed gives one field everywhere."""
        queries = self._queries(X, drift)
        if n_samples < 1:
            raise ValueError(f"n_samples is {n_samples}; it must be 1 or more")
        is_seed = isinstance(random_state, int | np.integer)
        seed = random_state if is_seed else np.random.default_rng(random_state).integers(2**53)
        return self._refit(with_variance=False, realisations=n_samples, seed=seed)(queries)[:, 1:]

    def score(self, X: Array, y: Array, drift: Array | None = None) -> float:  # noqa: N803
        """The coefficient of determination, R²."""
        values, estimate = on_host(y, "y"), on_host(self.predict(X, drift=drift), "the estimate")
        return float(1 - np.mean((values - estimate) ** 2) / np.var(values))
