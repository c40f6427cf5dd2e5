"""A kriging's empirical variogram, with its model."""

import numpy as np
from matplotlib.figure import Figure

from .picture import Picture
from .sources import Arrays, Source


def variogram_of_result(result: Source) -> Arrays:
    names = ("distance", "gamma", "pairs", "model_distance", "model")
    model = {name: np.asarray(result[name]) for name in ("kernel", "nugget", "sill", "range")}
    return model | {name: result[f"variogram/{name}"][()] for name in names}


def draw_variogram(arrays: Arrays) -> Figure:
    """A bin's area shows how many pairs it has."""
    figure = Picture(figsize=(6, 4.5), layout="constrained")
    axes = figure.add_subplot(xlabel="distance", ylabel="semivariance")
    areas = 8 + 70 * arrays["pairs"] / max(arrays["pairs"].max(), 1)
    axes.scatter(arrays["distance"], arrays["gamma"], areas, label="measured")
    numbers = ", ".join(f"{name} {float(arrays[name]):.3g}" for name in ("nugget", "sill", "range"))
    axes.plot(arrays["model_distance"], arrays["model"], "C1", label=f"{arrays['kernel']}: {numbers}")
    axes.set(xlim=(0, None), ylim=(0, None))
    axes.legend(loc="lower right")
    return figure
