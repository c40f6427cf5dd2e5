#!/usr/bin/env python3
"""Draws the series of a run, finished or not. Needs matplotlib, and h5py for a result.h5."""

import argparse
import csv
import math
from pathlib import Path

import h5py
import numpy as np
from matplotlib.figure import Figure
from numpy.typing import NDArray

Series = dict[str, NDArray[np.float64]]


def read_result(path: Path) -> Series:
    with h5py.File(path) as file:
        if "series" not in file:
            raise ValueError("it has no series")
        return {name: values[()] for name, values in file["series"].items()}


def read_csv(path: Path) -> Series:
    """A running job may be in the middle of a line, so only ended ones count."""
    names, *rows = csv.reader(path.read_text(encoding="utf-8").split("\n")[:-1])
    series = dict(zip(names, np.array(rows, float).reshape(len(rows), len(names)).T, strict=True))
    for stem in [name[:-2] for name in names if name.endswith("_z")]:
        if all(f"{stem}_{axis}" in series for axis in "xyz"):
            series[stem] = np.column_stack([series.pop(f"{stem}_{axis}") for axis in "xyz"])
    return series


def draw_series(series: Series) -> Figure:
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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run", type=Path, help="an output folder, its result.h5 or its series.csv")
    parser.add_argument(
        "-o", "--output", type=Path, help="the picture (default: series.png beside the input)"
    )
    options = parser.parse_args()
    path = options.run
    if path.is_dir():
        path /= "result.h5" if (path / "result.h5").exists() else "series.csv"
    output = options.output or path.with_name("series.png")
    try:
        draw_series(read_csv(path) if path.suffix == ".csv" else read_result(path)).savefig(output)
    except (OSError, ValueError, KeyError) as error:
        parser.exit(2, f"cannot plot {path}: {error}\n")
    print(output)


if __name__ == "__main__":
    main()
