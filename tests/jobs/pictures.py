"""Independent answers for projection, and what a plot shows."""

import runpy

import numpy as np
from harness import ROOT, plot
from matplotlib.image import imread
from scipy.ndimage import convolve1d


def project(points, camera):
    """`camera` is a result's attributes, without their prefix."""
    yaw, pitch = np.radians([camera["yaw"], camera["pitch"]])
    about_y = np.array([[np.cos(yaw), 0, -np.sin(yaw)], [0, 1, 0], [np.sin(yaw), 0, np.cos(yaw)]])
    about_x = np.array([[1, 0, 0], [0, np.cos(pitch), -np.sin(pitch)], [0, np.sin(pitch), np.cos(pitch)]])
    seen = (np.asarray(points, float) - camera["target"]) @ (about_x @ about_y).T
    ahead = seen[:, 2:] + camera["distance"]
    seen[:, :2] = camera["principal_point"] + camera["focal"] * seen[:, :2] / np.where(
        ahead > 0, ahead, np.nan
    )
    return seen


def deposit(screen, weight, camera):
    """As a product of two tent functions."""
    across, up = (
        np.nan_to_num(np.maximum(1 - abs(screen[:, axis, None] - (np.arange(camera[size]) + 0.5)), 0))
        for axis, size in enumerate(["width", "height"])
    )
    return (up.T * weight) @ across


def smoothed(image, enough):
    """As docs/viewing.md has it. Each blur is whole here, as a matrix for each axis, and not a cascade."""

    def matrix(size, level):
        kernel = np.ones(1)
        for _ in range(4):
            kernel = np.convolve(kernel, np.full(2**level, 0.5**level))
        return convolve1d(np.eye(size), kernel, mode="reflect"), kernel

    left, spread = image, 0
    for level in range(6):
        (up, kernel), (across, _) = (matrix(size, level) for size in image.shape)
        variance = kernel @ (np.arange(len(kernel)) - len(kernel) // 2) ** 2
        found = up @ abs(image) @ across.T * max(4 * np.pi * variance, 1) / enough
        kept = left * (np.interp(found, [0.5, 2], [0, 1]) if level < 5 else 1)
        left, spread = left - kept, spread + up @ kept @ across.T
    return image / 32 + spread * 31 / 32


def camera_of(result, prefix=""):
    return {name[len(prefix) + 1 :]: value for name, value in result.items() if name.startswith("@" + prefix)}


def lightness(path):
    """CIE L* of each pixel from 0 to 1, with row 0 at the bottom."""
    encoded = imread(path)[::-1, :, :3].astype(float)
    linear = np.where(encoded > 0.04045, ((encoded + 0.055) / 1.055) ** 2.4, encoded / 12.92)
    luminance = linear @ [0.2126, 0.7152, 0.0722]
    return np.where(luminance > 0.008856, 1.16 * np.cbrt(luminance) - 0.16, 9.033 * luminance)


def assert_picture_shows(path, image, levels):
    low, high = levels
    level = np.log(np.clip(image, low, high) / low) / np.log(high / low)
    seen = lightness(path)
    assert not seen[level == 0].any()
    assert abs(seen - level).max() < 0.05
    assert np.corrcoef(seen.ravel(), level.ravel())[0, 1] > 0.98


def assert_drawn(folder, name, *options):
    done = plot(folder, *options, check=True)
    assert (done.stdout, done.stderr) == (f"{folder / name}\n", "")
    assert np.ptp(imread(folder / name)[..., :3], axis=2).max() > 0.3


def panels(path, name):
    """The axes that plot.py draws."""
    script = runpy.run_path(str(ROOT / "job_scripts" / "plot.py"))
    return script["plots"].plot(path, name).axes


def curves(axes):
    return np.array([line.get_ydata() for line in axes.lines])
