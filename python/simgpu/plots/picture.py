"""Figures that a notebook shows by itself, and those of images."""

import io
from typing import Any

import numpy as np
from matplotlib.colors import ListedColormap, LogNorm
from matplotlib.figure import Figure

from .shading import UNSPREAD, shades, smoothed

DECADES = 5


class Picture(Figure):  # type: ignore[misc, unused-ignore]
    """It needs no pyplot, and so no display."""

    def _repr_png_(self) -> bytes:
        png = io.BytesIO()
        self.savefig(png, format="png")
        return png.getvalue()


def draw_weights(image: Any, smoothing: float = 0) -> Figure:
    """A pixel for a pixel, on a logarithmic scale. With `smoothing`, each point weighs 1."""
    lit = image[image > 0]
    high = lit.max() if lit.size else 1.0
    low = min(max(np.median(lit) / 32, high / 10**DECADES), high / 2) if lit.size else 0.5
    if smoothing > 0:
        high = max(high, UNSPREAD)
        image, low = smoothed(image, smoothing), max(UNSPREAD / 32, high / 10**DECADES)
    figure = Picture(figsize=(image.shape[1] / 100, image.shape[0] / 100), dpi=100)
    axes = figure.add_axes((0, 0, 1, 1))
    axes.imshow(
        np.maximum(image, low), cmap=ListedColormap(shades()), norm=LogNorm(low, high), origin="lower"
    )
    axes.set_axis_off()
    return figure


def draw_surface(x: Any, y: Any, estimate: Any) -> Figure:
    figure = Picture(figsize=(6, 4.5), layout="constrained")
    axes = figure.add_subplot(xlabel="x", ylabel="y")
    values = estimate.reshape(len(y), len(x), -1)[..., 0]
    mesh = axes.pcolormesh(x, y, values, shading="nearest", cmap=ListedColormap(shades()))
    figure.colorbar(mesh, label="estimate")
    return figure
