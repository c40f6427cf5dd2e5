"""The series of one run, and of an ensemble as its mean and band."""

import math
import re
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from .picture import Picture
from .sources import Arrays, Source

MOST_BANDS = 10


def series_of_result(result: Source) -> Arrays:
    """An ensemble has `runs/NAME` too, for each parameter of its sweep."""
    names = [name for name in result if name.startswith(("series/", "runs/")) and name != "runs/seed"]
    return {name.removeprefix("series/"): result[name][()] for name in names}


def series_of_table(series: Arrays) -> Arrays:
    if list(series)[:2] == ["run", "seed"]:
        raise ValueError("runs.csv has only each run's last row; draw the result beside it")
    for stem in [name[:-2] for name in series if name.endswith("_z")]:
        if all(f"{stem}_{axis}" in series for axis in "xyz"):
            series[stem] = np.column_stack([series.pop(f"{stem}_{axis}") for axis in "xyz"])
    for stem in [name[:-2] for name in series if name.endswith("_0") and f"{name[:-1]}3" in series]:
        bins = [name for name in series if re.fullmatch(rf"{re.escape(stem)}_\d+", name)]
        series[stem] = np.column_stack([series.pop(name) for name in bins])
    return series


def panels(names: list[str], label: str) -> tuple[Figure, list[Axes]]:
    columns = min(len(names), 3)
    rows = math.ceil(len(names) / columns)
    figure = Picture(figsize=(4.5 * columns, 3 * rows), layout="constrained")
    for place, name in enumerate(names, 1):
        figure.add_subplot(rows, columns, place, xlabel=label).set_title(name, parse_math=False)
    return figure, figure.axes


def draw_histogram(axes: Axes, step: Any, counts: Any) -> None:
    """As it is at the start and at the end."""
    for row in (0, -1):
        axes.stairs(counts[row], label=f"step {step[row]:.0f}")
    axes.set_xlabel("bin")
    axes.legend()


def settings_of(sweep: Arrays, runs: int) -> dict[str, Any]:
    """Which runs have each setting of the parameters. Too many are taken together."""
    rows = np.unique(np.column_stack(list(sweep.values())), axis=0) if sweep else np.empty(0)
    if not 1 < len(rows) <= MOST_BANDS:
        return {f"{runs:,} runs": slice(None)}
    return {
        ", ".join(f"{name}={value:g}" for name, value in zip(sweep, row, strict=True)): np.all(
            [values == value for values, value in zip(sweep.values(), row, strict=True)], axis=0
        )
        for row in rows
    }


def draw_ensemble(step: Any, series: Arrays) -> Figure:
    sweep = {
        name.removeprefix("runs/"): series.pop(name) for name in list(series) if name.startswith("runs/")
    }
    along = step.max(axis=0)
    figure, all_axes = panels(list(series), "step")
    for axes, values in zip(all_axes, series.values(), strict=True):
        if values.ndim > step.ndim:
            draw_histogram(axes, along, values.mean(axis=0))
            continue
        for label, runs in settings_of(sweep, len(step)).items():
            finite = np.where(np.isfinite(values[runs]), values[runs], np.nan)
            (line,) = axes.plot(along, finite.mean(axis=0), label=label)
            low, high = np.percentile(finite, [5, 95], axis=0)
            axes.fill_between(along, low, high, color=line.get_color(), alpha=0.25, linewidth=0)
    all_axes[0].legend(title="mean, and 5% to 95%", fontsize="small")
    return figure


def draw_series(series: Arrays) -> Figure:
    step = series.pop("step")
    if step.ndim > 1:
        return draw_ensemble(step, series)
    of_bodies = "count" not in series
    label, along = ("time", series.pop("time")) if "time" in series and of_bodies else ("step", step)
    if (
        "energy" in series
        and "energy_error" not in series
        and of_bodies
        and len(step)
        and series["energy"][0]
    ):
        series["energy change / |first energy|"] = (series["energy"] - series["energy"][0]) / abs(
            series["energy"][0]
        )
    figure, all_axes = panels(list(series), label)
    for axes, values in zip(all_axes, series.values(), strict=True):
        if values.ndim > 1 and label == "step" and len(step):
            draw_histogram(axes, step, values)
            continue
        lines = axes.plot(along, values, marker="." if len(step) < 30 else "")
        if len(lines) > 1:
            axes.legend(lines, "xyz")
    return figure
