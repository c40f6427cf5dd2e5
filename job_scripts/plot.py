#!/usr/bin/env python3
"""Draws a run's results, or the series of one that is still going. Needs matplotlib and h5py."""

import argparse
import csv
import math
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import h5py
import numpy as np
from matplotlib.figure import Figure
from numpy.typing import NDArray

Arrays = dict[str, NDArray[np.float64]]

MOST_CURVES = 10
SHOWN_PATHS = 5
MOST_TIMES = 4096
MOST_VALUES = 2**24


def series_of_result(file: h5py.File) -> Arrays:
    return {name: values[()] for name, values in file["series"].items()}


def series_of_table(series: Arrays) -> Arrays:
    for stem in [name[:-2] for name in series if name.endswith("_z")]:
        if all(f"{stem}_{axis}" in series for axis in "xyz"):
            series[stem] = np.column_stack([series.pop(f"{stem}_{axis}") for axis in "xyz"])
    return series


def draw_series(series: Arrays) -> Figure:
    step = series.pop("step")
    label, along = (
        ("time", series.pop("time")) if "time" in series and "count" not in series else ("step", step)
    )
    if "energy" in series and len(step) and series["energy"][0]:
        series["energy change / |first energy|"] = (series["energy"] - series["energy"][0]) / abs(
            series["energy"][0]
        )
    columns = min(len(series), 3)
    rows = math.ceil(len(series) / columns)
    figure = Figure(figsize=(4.5 * columns, 3 * rows), layout="constrained")
    for place, (name, values) in enumerate(series.items(), 1):
        axes = figure.add_subplot(rows, columns, place, xlabel=label)
        axes.set_title(name, parse_math=False)
        lines = axes.plot(along, values, marker="." if len(step) < 30 else "")
        if len(lines) > 1:
            axes.legend(lines, "xyz")
    return figure


def orbits_of_result(file: h5py.File) -> Arrays:
    """From the snapshots beside it, which keep the bodies in one order."""
    places = {file.attrs["step"]: file["position"][:MOST_CURVES, :2]}
    for path in Path(file.filename).parent.glob("snapshot_*.h5"):
        with h5py.File(path) as snapshot:
            places[snapshot.attrs["step"]] = snapshot["position"][:MOST_CURVES, :2]
    if len(places) < 2:
        raise ValueError("orbits are drawn from snapshots; run it with snapshot_every")
    return {"id": file["id"][:MOST_CURVES], "track": np.stack([places[step] for step in sorted(places)], 1)}


def draw_orbits(orbits: Arrays) -> Figure:
    figure = Figure(figsize=(6, 5), layout="constrained")
    axes = figure.add_subplot(xlabel="x", ylabel="y")
    axes.set_aspect("equal", "datalim")
    for body, track in zip(orbits["id"], orbits["track"], strict=True):
        axes.plot(*track.T, marker="o", markevery=[-1], linewidth=1, label=str(body))
    axes.legend(title="id", loc="upper left", bbox_to_anchor=(1, 1))
    return figure


def field_of_result(file: h5py.File) -> Arrays:
    """The last one or two transformed axes, at index 0 of the others. Thinning would lose its peaks."""
    name = "potential" if "potential" in file else "transform"
    data, transformed = file[name], np.ravel(file.attrs["axes"]) % file[name].ndim
    shown = transformed[-2:]
    if math.prod(data.shape[axis] for axis in shown) > MOST_VALUES:
        raise ValueError(f"the picture would have more than {MOST_VALUES:,} values")
    values = data[tuple(slice(None) if axis in shown else 0 for axis in range(data.ndim))]
    first = np.zeros(len(shown))
    if file.attrs["operation"] in ("forward", "real_forward"):
        # A real field's last axis has no negative modes.
        for axis in range(len(shown) - (file.attrs["operation"] == "real_forward")):
            values, first[axis] = np.fft.fftshift(values, axis), -(values.shape[axis] // 2)
    if np.iscomplexobj(values):
        name, values = f"|{name}|", abs(values)
    return {name: values, "axis": shown, "first": first}


def draw_field(field: Arrays) -> Figure:
    labels, first = [f"index on axis {axis}" for axis in field.pop("axis")], field.pop("first")
    ((name, values),) = field.items()
    figure = Figure(figsize=(6, 4.5), layout="constrained")
    axes = figure.add_subplot(xlabel=labels[-1], ylabel=name if values.ndim == 1 else labels[0])
    if values.ndim == 1:
        axes.plot(first[0] + np.arange(len(values)), values, marker="." if len(values) < 60 else "")
    else:
        (bottom, left), (top, right) = first - 0.5, first + values.shape - 0.5
        image = axes.imshow(values, origin="lower", extent=(left, right, bottom, top), aspect="auto")
        figure.colorbar(image, label=name)
    return figure


def spectrum_of_result(file: h5py.File) -> Arrays:
    return {"k": file["k"][()], "power": file["power"][()].reshape(-1, len(file["k"]))}


def spectrum_of_table(columns: Arrays) -> Arrays:
    power = [values for name, values in columns.items() if name.startswith("power")]
    return {"k": columns["k"], "power": np.array(power)}


def draw_spectrum(spectrum: Arrays) -> Figure:
    """A curve for each item of a batch, or their mean and range if they are many."""
    shown = (spectrum["power"] > 0).any(axis=0)
    if not shown.any():
        raise ValueError("every shell's power is 0")
    k, power = spectrum["k"][shown], spectrum["power"][:, shown]
    figure = Figure(figsize=(6, 4.5), layout="constrained")
    axes = figure.add_subplot(xlabel="k", ylabel="power", xscale="log")
    axes.set_yscale("log", nonpositive="mask")
    marker = "." if len(k) < 60 else ""
    if len(power) > MOST_CURVES:
        axes.plot(k, power.mean(axis=0), marker=marker, label=f"mean of {len(power)}")
        axes.fill_between(k, power.min(axis=0), power.max(axis=0), alpha=0.25, label="range")
    else:
        for item, values in enumerate(power):
            axes.plot(k, values, marker=marker, label=f"item {item}")
    if len(power) > 1:
        axes.legend()
    return figure


def smile_of_result(file: h5py.File) -> Arrays:
    """As the columns of smile.csv."""
    strike, maturity = np.meshgrid(file.attrs["strike"], file.attrs["maturity"])
    return {
        "maturity": maturity.ravel(),
        "strike": strike.ravel(),
        "implied_vol": file["implied_vol"][()].ravel(),
    }


def draw_smile(smile: Arrays) -> Figure:
    if np.isnan(smile["implied_vol"]).all():
        raise ValueError("no option has an implied volatility")
    figure = Figure(figsize=(6, 4.5), layout="constrained")
    axes = figure.add_subplot(xlabel="strike", ylabel="implied volatility")
    rising = np.argsort(smile["strike"])
    for maturity in np.unique(smile["maturity"]):
        rows = rising[smile["maturity"][rising] == maturity]
        axes.plot(smile["strike"][rows], smile["implied_vol"][rows], marker=".", label=f"{maturity:g}")
    axes.legend(title="maturity")
    return figure


def paths_of_result(file: h5py.File) -> Arrays:
    """Only what is drawn is read, since the paths may fill a disk."""
    times = slice(None, None, math.ceil((len(file["time"]) - 1) / MOST_TIMES) or 1)
    arrays = {name: file[name][times] for name in ("time", "mean", "variance")}
    arrays["paths"] = file["paths"][:SHOWN_PATHS, times]
    if "survival" in file:
        arrays.update(survival=file["survival"][:, times], barrier=np.ravel(file.attrs["barrier"]))
    return arrays


def draw_paths(arrays: Arrays) -> Figure:
    time, mean, deviation = arrays["time"], arrays["mean"], np.sqrt(arrays["variance"])
    columns, marker = 2 if "survival" in arrays else 1, "." if len(time) < 30 else ""
    figure = Figure(figsize=(6 * columns, 4.5), layout="constrained")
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


def curve_of_result(file: h5py.File) -> Arrays:
    if "axis_1" not in file or "axis_2" in file:
        raise ValueError("a curve needs a 1-D grid; a 2-D grid draws its own estimate.png")
    curve = {name: file[name][()] for name in ("axis_1", "points", "variance") if name in file}
    for name in ("estimate", "values"):
        curve[name] = file[name][()].reshape(len(file[name]), -1)[:, :MOST_CURVES]
    return curve


def draw_curve(curve: Arrays) -> Figure:
    """The variance is in the kernel's units and not the values', so it has a panel and not a band."""
    columns = 2 if "variance" in curve else 1
    figure = Figure(figsize=(6 * columns, 4.5), layout="constrained")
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
    of_result: Callable[[h5py.File], Arrays]
    of_table: Callable[[Arrays], Arrays]
    draw: Callable[[Arrays], Figure]


KINDS = [
    Kind("series", ("nbody/series", "agents/series"), "step", series_of_result, series_of_table, draw_series),
    Kind("orbits", ("nbody/acceleration",), None, orbits_of_result, dict, draw_orbits),
    Kind("spectrum", ("fft/power",), "modes", spectrum_of_result, spectrum_of_table, draw_spectrum),
    Kind("field", ("fft/transform", "fft/potential"), None, field_of_result, dict, draw_field),
    Kind("smile", ("paths/implied_vol",), "implied_vol", smile_of_result, dict, draw_smile),
    Kind("paths", ("paths/paths",), None, paths_of_result, dict, draw_paths),
    Kind("curve", ("rbf/estimate",), None, curve_of_result, dict, draw_curve),
]


def read_table(path: Path) -> Arrays:
    """A running job may be in the middle of a line, so only ended ones count."""
    names, *rows = csv.reader(path.read_text(encoding="utf-8").split("\n")[:-1])
    cells = [[cell or "nan" for cell in row] for row in rows]
    return dict(zip(names, np.array(cells, float).reshape(len(rows), len(names)).T, strict=True))


def read(path: Path, kinds: list[Kind]) -> tuple[Kind, Arrays]:
    if path.suffix == ".csv":
        columns = read_table(path)
        for kind in kinds:
            if kind.column in columns:
                return kind, kind.of_table(columns)
    else:
        with h5py.File(path) as file:
            members = {f"{file.attrs.get('workload')}/{name}" for name in file}
            for kind in kinds:
                if members.intersection(kind.members):
                    return kind, kind.of_result(file)
    raise ValueError(f"it has no {' or '.join(kind.name for kind in kinds)}; project draws its own image.png")


def file_in(folder: Path) -> Path:
    choices = [folder / "result.h5", *(folder / f"{kind.name}.csv" for kind in KINDS)]
    for path in choices:
        if path.exists():
            return path
    raise ValueError("it has no results; has the job finished?")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run", type=Path, help="an output folder, or its result.h5 or CSV table")
    parser.add_argument("--kind", choices=[kind.name for kind in KINDS], help="default: the first it has")
    parser.add_argument("-o", "--output", type=Path, help="the picture (default: KIND.png beside the input)")
    options = parser.parse_args()
    path = options.run
    try:
        path = file_in(path) if path.is_dir() else path
        kind, arrays = read(path, [kind for kind in KINDS if options.kind in (None, kind.name)])
        output = options.output or path.with_name(f"{kind.name}.png")
        kind.draw(arrays).savefig(output)
    except (OSError, ValueError, KeyError) as error:
        parser.exit(2, f"cannot plot {path}: {error}\n")
    print(output)


if __name__ == "__main__":
    main()
