"""The colours and the smoothing of the program's frames, for pictures that are drawn here."""

import numpy as np
from numpy.typing import NDArray

BLURS = 5
UNSPREAD = 1 / 32
OKLAB_TO_CONES = [
    [1, 0.3963377774, 0.2158037573],
    [1, -0.1055613458, -0.0638541728],
    [1, -0.0894841775, -1.2914855480],
]
CONES_TO_RGB = [
    [4.0767416621, -3.3077115913, 0.2309699292],
    [-1.2684380046, 2.6097574011, -0.3413193965],
    [-0.0041960863, -0.7034186147, 1.7076147010],
]


def shades() -> NDArray[np.float64]:
    """[256, 3] of sRGB, as src/io/pictures/picture.c has them."""
    level = np.linspace(0, 1, 256)
    lightness = np.where(level > 0.08, 0.138 + 0.85 * level, np.cbrt(level / 9.15))
    hue, chroma = np.radians(255 + 200 * level**1.8), 0.42 * level * (1.04 - level**1.6)
    cones = np.array(OKLAB_TO_CONES) @ np.array([lightness, chroma * np.cos(hue), chroma * np.sin(hue)])
    linear = np.clip(np.array(CONES_TO_RGB) @ cones**3, 0, 1).T
    return np.where(linear <= 0.0031308, 12.92 * linear, 1.055 * linear ** (1 / 2.4) - 0.055)


def blurred(values: NDArray[np.float64], level: int) -> NDArray[np.float64]:
    gap = 2**level
    for _ in range(2):
        padded = np.pad(values, [(2 * gap, 2 * gap), (0, 0)], "symmetric")
        rows = [padded[k * gap :][: len(values)] for k in range(5)]
        values = (rows[0] + 4 * rows[1] + 6 * rows[2] + 4 * rows[3] + rows[4]).T / 16
    return values


def smoothed(counts: NDArray[np.float64], neighbours: float) -> NDArray[np.float64]:
    """As src/engine/smoothing.c does it."""
    left, around, layers = counts, counts / neighbours, []
    for level in range(BLURS):
        area = max(4 * np.pi * (4**level - 1) / 3, 1)
        layers.append(left * np.interp(around * area, [0.5, 2], [0, 1]))
        left, around = left - layers[-1], blurred(around, level)
    for level in reversed(range(BLURS)):
        left = blurred(left, level) + layers[level]
    return UNSPREAD * counts + (1 - UNSPREAD) * left
