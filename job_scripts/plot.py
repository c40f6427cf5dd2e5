#!/usr/bin/env python3
"""Draws a run's series (finished or not), power spectrum, smile or paths. Needs matplotlib and h5py."""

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


@dataclass(frozen=True)
class Kind:
    """A kind of result, known by a `member` of result.h5 or by a `column` of its table, NAME.csv."""

    name: str
    member: str
    column: str | None
    of_result: Callable[[h5py.File], Arrays]
    of_table: Callable[[Arrays], Arrays]
    draw: Callable[[Arrays], Figure]


KINDS = [
    Kind("series", "series", "step", series_of_result, series_of_table, draw_series),
    Kind("spectrum", "power", "modes", spectrum_of_result, spectrum_of_table, draw_spectrum),
    Kind("smile", "implied_vol", "implied_vol", smile_of_result, dict, draw_smile),
    Kind("paths", "paths", None, paths_of_result, dict, draw_paths),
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
            for kind in kinds:
                if kind.member in file:
                    return kind, kind.of_result(file)
    raise ValueError(
        f"it has no {' or '.join(kind.name for kind in kinds)}; project and a 2-D grid of rbf draw themselves"
    )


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
