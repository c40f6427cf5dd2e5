"""Each kind of plot: what it takes from a result or a table, and how it is drawn."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator

from . import cosmos
from .picture import Picture
from .series import draw_series, series_of_result, series_of_table
from .sources import Arrays, Source, open_file
from .variogram import draw_variogram, variogram_of_result

MOST_CURVES = 10
SHOWN_PATHS = 5
MOST_TIMES = 4096
MOST_VALUES = 2**24
ROUNDING = 1e-28  # of the greatest power, below which a spectrum shows nothing else


def orbits_of_result(result: Source) -> Arrays:
    """From the snapshots beside it, which keep the bodies in one order."""
    places = {result["step"]: result["position"][:MOST_CURVES, :2]}
    for path in result.path.parent.glob("snapshot_*.h5") if result.path else ():
        with open_file(path) as snapshot:
            places[snapshot["step"]] = snapshot["position"][:MOST_CURVES, :2]
    if len(places) < 2:
        raise ValueError("orbits are drawn from snapshots; run it with snapshot_every")
    return {"id": result["id"][:MOST_CURVES], "track": np.stack([places[step] for step in sorted(places)], 1)}


def draw_orbits(orbits: Arrays) -> Figure:
    figure = Picture(figsize=(6, 5), layout="constrained")
    axes = figure.add_subplot(xlabel="x", ylabel="y")
    axes.set_aspect("equal", "datalim")
    for body, track in zip(orbits["id"], orbits["track"], strict=True):
        axes.plot(*track.T, marker="o", markevery=[-1], linewidth=1, label=str(body))
    axes.legend(title="id", loc="upper left", bbox_to_anchor=(1, 1))
    return figure


def field_of_result(result: Source) -> Arrays:
    """The last one or two transformed axes, at index 0 of the others. Thinning would lose its peaks."""
    name = next(name for name in ("potential", "transform", "field") if name in result)
    data, transformed = result[name], np.ravel(result["axes"]) % result[name].ndim
    shown = transformed[-2:]
    if math.prod(data.shape[axis] for axis in shown) > MOST_VALUES:
        raise ValueError(f"the picture would have more than {MOST_VALUES:,} values")
    values = data[tuple(slice(None) if axis in shown else 0 for axis in range(data.ndim))]
    first = np.zeros(len(shown))
    if result["operation"] in ("forward", "real_forward"):
        # A real field's last axis has no negative modes.
        for axis in range(len(shown) - (result["operation"] == "real_forward")):
            values, first[axis] = np.fft.fftshift(values, axis), -(values.shape[axis] // 2)
    if np.iscomplexobj(values):
        name, values = f"|{name}|", abs(values)
    return {name: values, "axis": shown, "first": first}


def draw_field(field: Arrays) -> Figure:
    labels, first = [f"index on axis {axis}" for axis in field.pop("axis")], field.pop("first")
    ((name, values),) = field.items()
    figure = Picture(figsize=(6, 4.5), layout="constrained")
    axes = figure.add_subplot(xlabel=labels[-1], ylabel=name if values.ndim == 1 else labels[0])
    if values.ndim == 1:
        axes.plot(first[0] + np.arange(len(values)), values, marker="." if len(values) < 60 else "")
    else:
        (bottom, left), (top, right) = first - 0.5, first + values.shape - 0.5
        image = axes.imshow(values, origin="lower", extent=(left, right, bottom, top), aspect="auto")
        figure.colorbar(image, label=name)
    return figure


SPECTRA = ("energy", "solenoidal", "compressive", "power", "coherence", "quadrature")


def spectrum_of_result(result: Source) -> Arrays:
    k = result["k"][()]
    return {"k": k} | {name: result[name][()].reshape(-1, len(k)) for name in SPECTRA if name in result}


def spectrum_of_table(columns: Arrays) -> Arrays:
    def items(stem: str) -> Any:
        return np.array([values for name, values in columns.items() if name.startswith(stem)])

    spectrum = {name: items(name) for name in SPECTRA if len(items(name))} | {"k": columns["k"]}
    if "coherence" in spectrum:
        spectrum["power"] = items("power_real") + 1j * items("power_imag")
    return spectrum


def draw_batch(axes: Axes, k: Any, batch: Any, name: str, style: str) -> None:
    """A curve for each item, or their mean and range if they are many. Each item keeps its colour."""
    look = {"linestyle": style, "marker": "." if len(k) < 60 else ""}
    if len(batch) > MOST_CURVES:
        axes.plot(k, batch.mean(axis=0), **look, label=f"{name} mean of {len(batch)}".strip())
        axes.fill_between(k, batch.min(axis=0), batch.max(axis=0), alpha=0.25, label="" if name else "range")
    elif len(batch) == 1:
        axes.plot(k, batch[0], **look, label=name)
    else:
        for item, values in enumerate(batch):
            label = f"item {item}" if style == "-" else "" if item else name
            axes.plot(k, values, **look, color=f"C{item}", label=label)


def curves_of(spectrum: Arrays) -> Arrays:
    """None is negative, since the scale is logarithmic."""
    if "energy" in spectrum:
        return {name: spectrum[name] for name in SPECTRA[:3]}
    power = spectrum["power"]
    if "coherence" not in spectrum:
        return {"": power}
    other = (
        {"|quadrature|": spectrum["quadrature"]}
        if "quadrature" in spectrum
        else {"|imaginary part|": power.imag}
    )
    signed = {"real part": np.maximum(power.real, 0), "minus the real part": np.maximum(-power.real, 0)}
    return signed | {name: abs(values) for name, values in other.items()}


def draw_spectrum(spectrum: Arrays) -> Figure:
    name, crossed = "energy" if "energy" in spectrum else "power", "coherence" in spectrum
    curves = curves_of(spectrum)
    highest = np.max(list(curves.values()), axis=(0, 1))
    shown = (highest > 0) & (spectrum["k"] > 0)
    if not shown.any():
        raise ValueError(f"every shell's {name} is 0")
    k, top = spectrum["k"][shown], highest[shown].max()
    figure = Picture(figsize=(6 + 6 * crossed, 4.5), layout="constrained")
    axes = figure.add_subplot(1, 1 + crossed, 1, xlabel="k", ylabel=name, xscale="log")
    axes.set_yscale("log", nonpositive="mask")
    for (label, values), style in zip(curves.items(), ("-", "--", ":"), strict=False):
        draw_batch(axes, k, values[:, shown], label, style)
    if axes.get_ylim()[0] < ROUNDING * top:
        axes.set_ylim(ROUNDING * top, 10 * top)
    if len(curves) > 1 or len(spectrum[name]) > 1:
        axes.legend(fontsize="small")
    if crossed:
        axes = figure.add_subplot(1, 2, 2, xlabel="k", ylabel="coherence", xscale="log", ylim=(-0.02, 1.02))
        draw_batch(axes, k, spectrum["coherence"][:, shown], "", "-")
    for axes in figure.axes if k[-1] > 4 * k[0] else ():
        axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if k[-1] < 100 * k[0] else (1,)))
        axes.xaxis.set_major_formatter("{x:g}")
        axes.tick_params("x", which="minor", labelbottom=False)
    return figure


def smile_of_result(result: Source) -> Arrays:
    """As the columns of smile.csv."""
    strike, maturity = np.meshgrid(result["strike"], result["maturity"])
    return {
        "maturity": maturity.ravel(),
        "strike": strike.ravel(),
        "implied_vol": result["implied_vol"][()].ravel(),
    }


def draw_smile(smile: Arrays) -> Figure:
    if np.isnan(smile["implied_vol"]).all():
        raise ValueError("no option has an implied volatility")
    figure = Picture(figsize=(6, 4.5), layout="constrained")
    axes = figure.add_subplot(xlabel="strike", ylabel="implied volatility")
    rising = np.argsort(smile["strike"])
    for maturity in np.unique(smile["maturity"]):
        rows = rising[smile["maturity"][rising] == maturity]
        axes.plot(smile["strike"][rows], smile["implied_vol"][rows], marker=".", label=f"{maturity:g}")
    axes.legend(title="maturity")
    return figure


def paths_of_result(result: Source) -> Arrays:
    """Only what is drawn is read, since the paths may fill a disk."""
    times = slice(None, None, math.ceil((len(result["time"]) - 1) / MOST_TIMES) or 1)
    arrays = {name: result[name][times] for name in ("time", "mean", "variance")}
    arrays["paths"] = result["paths"][:SHOWN_PATHS, times]
    if "survival" in result:
        arrays.update(survival=result["survival"][:, times], barrier=np.ravel(result["barrier"]))
    return arrays


def draw_paths(arrays: Arrays) -> Figure:
    time, mean, deviation = arrays["time"], arrays["mean"], np.sqrt(arrays["variance"])
    columns, marker = 2 if "survival" in arrays else 1, "." if len(time) < 30 else ""
    figure = Picture(figsize=(6 * columns, 4.5), layout="constrained")
    axes = figure.add_subplot(1, columns, 1, xlabel="time", ylabel="value")
    axes.fill_between(time, mean - deviation, mean + deviation, color="0.85", label="± 1 standard deviation")
    for path in arrays["paths"]:
        axes.plot(time, path, marker=marker, linewidth=0.7)
    axes.plot(time, mean, marker=marker, color="black", label="mean")
    axes.legend()
    if "survival" in arrays:
        axes = figure.add_subplot(1, 2, 2, xlabel="time", ylabel="survival", ylim=(-0.02, 1.02))
        for level, share in zip(arrays["barrier"], arrays["survival"], strict=True):
            axes.plot(time, share, drawstyle="steps-post", label=f"{level:g}")
        axes.legend(title="barrier", ncol=math.ceil(len(arrays["barrier"]) / 16))
    return figure


def curve_of_result(result: Source) -> Arrays:
    if "axis_1" not in result or "axis_2" in result:
        raise ValueError("a curve needs a 1-D grid; on a 2-D grid the program draws estimate.png")
    curve = {name: result[name][()] for name in ("axis_1", "points", "variance") if name in result}
    for name in ("estimate", "values"):
        curve[name] = result[name][()].reshape(len(result[name]), -1)[:, :MOST_CURVES]
    return curve


def draw_curve(curve: Arrays) -> Figure:
    """The variance may not be in the values' units, so it has a panel and not a band."""
    columns = 2 if "variance" in curve else 1
    figure = Picture(figsize=(6 * columns, 4.5), layout="constrained")
    axes = figure.add_subplot(1, columns, 1, xlabel="x", ylabel="estimate")
    for estimate, values in zip(curve["estimate"].T, curve["values"].T, strict=True):
        (line,) = axes.plot(curve["axis_1"], estimate)
        axes.plot(curve["points"], values, ".", color=line.get_color())
    if "variance" in curve:
        figure.add_subplot(1, 2, 2, xlabel="x", ylabel="variance").plot(curve["axis_1"], curve["variance"])
    return figure


@dataclass(frozen=True)
class Kind:
    """A kind of result, known by any of `members` in result.h5, or by a `column` of its table, NAME.csv."""

    name: str
    members: tuple[str, ...]  # as WORKLOAD/NAME
    column: str | None
    of_result: Callable[[Source], Arrays]
    of_table: Callable[[Arrays], Arrays]
    draw: Callable[[Arrays], Figure]


KINDS = [
    Kind(
        "series",
        ("nbody/series/step", "agents/series/step"),
        "step",
        series_of_result,
        series_of_table,
        draw_series,
    ),
    Kind("orbits", ("nbody/acceleration",), None, orbits_of_result, dict, draw_orbits),
    Kind(
        "spectrum", ("fft/power", "fft/energy"), "modes", spectrum_of_result, spectrum_of_table, draw_spectrum
    ),
    Kind("spectrum", ("nbody/power",), None, cosmos.spectrum_of_result, dict, cosmos.draw_spectrum),
    Kind("halos", ("nbody/halos/count",), None, cosmos.halos_of_result, dict, cosmos.draw_halos),
    Kind("field", ("fft/transform", "fft/potential", "fft/field"), None, field_of_result, dict, draw_field),
    Kind("smile", ("paths/implied_vol",), "implied_vol", smile_of_result, dict, draw_smile),
    Kind("paths", ("paths/paths",), None, paths_of_result, dict, draw_paths),
    Kind("variogram", ("rbf/variogram/gamma",), None, variogram_of_result, dict, draw_variogram),
    Kind("curve", ("rbf/estimate",), None, curve_of_result, dict, draw_curve),
]
