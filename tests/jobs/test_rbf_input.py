"""How an `rbf` job can be given, what it writes besides numbers, and what is refused."""

import numpy as np
import pytest
from harness import ROOT, case, read, write
from interrupted import names
from pictures import lightness
from radial import CORNERS, assert_close, assert_right, expected, launch, scattered


def assert_table(outcome, header, *columns):
    path = outcome.folder / "estimate.csv"
    assert path.read_text().splitlines()[0] == header
    assert_close(np.loadtxt(path, delimiter=",", skiprows=1), np.column_stack(columns), 1e-14)


def nodes(axes):
    """One a row, with the first coordinate fastest."""
    return np.column_stack([part.ravel() for part in np.meshgrid(*axes[::-1], indexing="ij")[::-1]])


@pytest.mark.parametrize(("kind", "ranks"), [case("cpu", 3, marks=[pytest.mark.sanitize]), case("gpu", 1)])
def test_a_map_has_axes_a_table_and_a_picture(launcher, kind, ranks):
    job = {**scattered(50, 2, 2, queries=0), "with_variance": True}
    outcome = launch(launcher(kind), ranks=ranks, **job, grid=[47, 29], bounds=[-1, 8, 2, 5])
    result, axes = outcome.result, [np.linspace(-1, 8, 47), np.linspace(2, 5, 29)]
    assert (result["estimate"].shape, result["variance"].shape) == ((29, 47, 2), (29, 47))
    flat = {"estimate": result["estimate"].reshape(-1, 2), "variance": result["variance"].ravel()}
    assert_right({**result, **flat}, {**job, "queries": nodes(axes)})
    assert_close(result["axis_1"], axes[0], 1e-15)
    assert_close(result["axis_2"], axes[1], 1e-15)
    assert_table(outcome, "x,y,estimate_1,estimate_2,variance", nodes(axes), *flat.values())
    seen = lightness(outcome.folder / "estimate.png")
    assert seen.shape == (29, 47)
    assert np.corrcoef(seen.ravel(), flat["estimate"][:, 0])[0, 1] > 0.98


@pytest.mark.parametrize(("grid", "views"), [([9], ["estimate.csv"]), ([4, 3, 5], [])])
def test_a_grid_spans_the_points(cpu, grid, views):
    job = scattered(30, len(grid), queries=0)
    outcome = launch(cpu, **job, grid=grid)
    axes = [np.linspace(x.min(), x.max(), count) for x, count in zip(job["points"].T, grid, strict=True)]
    assert_close(outcome.result["estimate"], expected({**job, "queries": nodes(axes)}).reshape(grid[::-1]))
    for k, axis in enumerate(axes, 1):
        assert_close(outcome.result[f"axis_{k}"], axis, 1e-15)
    assert names(outcome.folder) == [*views, "result.h5"]
    if views:
        assert_table(outcome, "x,estimate", axes[0], outcome.result["estimate"])


@pytest.mark.parametrize(("dimensions", "header"), [(3, "x,y,z,estimate"), (4, "x1,x2,x3,x4,estimate")])
def test_a_table_of_queries_gets_a_table(cpu, tmp_path, dimensions, header):
    job = scattered(30, dimensions)
    np.savetxt(tmp_path / "where.txt", job["queries"])
    outcome = launch(cpu, **{**job, "queries": "where.txt"})
    assert_right(outcome.result, job)
    assert_table(outcome, header, job["queries"], outcome.result["estimate"])


def test_arrays_may_have_one_column_a_point(cpu):
    job = scattered(30, 3, 2)
    outcome = launch(cpu, **{name: array.T for name, array in job.items()})
    assert_right(outcome.result, job)
    assert names(outcome.folder) == ["result.h5"]
    assert outcome.result["run@rate_unit"] == "pairs/s"


def test_no_queries_gives_a_fit_and_an_empty_estimate(device):
    result = launch(device, **CORNERS, queries=np.empty((0, 2))).result
    assert result["estimate"].shape == (0,)
    # Only the twist 0 - 1 - 2 + 5 is not linear, and only diagonals have a kernel value, ln 2.
    assert_close(result["weights"], np.array([1, -1, -1, 1]) / (2 * np.log(2)), 1e-13)


def test_a_saved_job_needs_no_table(cpu, tmp_path):
    job = {**scattered(30, 2, kernel="multiquadric"), "smoothing": np.linspace(0, 1, 30)}
    columns = np.column_stack([job["points"], job["values"], job["smoothing"]])
    np.savetxt(tmp_path / "wells.csv", columns, delimiter=",", header="x,y,depth,noise", comments="")
    tables = {"points": "wells.csv:x,y", "values": "wells.csv:depth", "smoothing": "wells.csv:noise"}
    saving = launch(cpu, "--save-input", "saved.h5", **{**job, **tables})
    assert saving.code == 0, saving.err
    (tmp_path / "wells.csv").unlink()
    outcome = cpu("saved.h5")
    assert_right(outcome.result, job)
    assert not outcome.lines("warning")


def test_a_saved_job_needs_no_earlier_fit(cpu, tmp_path):
    job = scattered(30, 2, kernel="gaussian")
    earlier = launch(cpu, **{name: job[name] for name in job if name != "queries"}).folder / "result.h5"
    assert read(earlier)["run@rate"] == 0
    saving = launch(cpu, "--save-input", "saved.h5", fit=str(earlier), queries=job["queries"])
    assert saving.code == 0, saving.err
    earlier.unlink()
    assert_right(cpu("saved.h5").result, job)


def test_what_is_ignored_gets_a_warning(cpu):
    job = {**scattered(30, 2), "neighbors": 10}
    outcome = launch(cpu, **job, epsilon="auto", solver="dense", bounds=[0, 1, 0, 1], count=5)
    assert_right(outcome.result, job)
    warnings = outcome.lines("warning")
    assert len(warnings) == 4
    for name in ("epsilon=auto", "solver", "bounds", "count"):
        assert any(f"{name} is ignored" in line for line in warnings), warnings


def test_the_ready_terrain(cpu):
    job, outcome = read(ROOT / "inputs" / "terrain.h5"), cpu(ROOT / "inputs" / "terrain.h5")
    queries = nodes([500_000 + 100 * np.arange(41), 5_200_000 + 100 * np.arange(31)])
    assert_close(outcome.result["estimate"][::10, ::10].ravel(), expected({**job, "queries": queries}))
    assert names(outcome.folder) == ["estimate.asc", "estimate.csv", "estimate.png", "result.h5"]


def franke(x, y):
    x, y = 9 * x, 9 * y
    return (
        0.75 * np.exp(-((x - 2) ** 2 + (y - 2) ** 2) / 4)
        + 0.75 * np.exp(-((x + 1) ** 2) / 49 - (y + 1) / 10)
        + 0.5 * np.exp(-((x - 7) ** 2 + (y - 3) ** 2) / 4)
        - 0.2 * np.exp(-((x - 4) ** 2) - (y - 7) ** 2)
    )


@pytest.mark.parametrize(("kind", "count"), [case("cpu", 3000), case("gpu", 100_000)])
def test_the_ready_million_with_fewer_points(launcher, kind, count):
    result = launcher(kind)(ROOT / "inputs" / "million_points.h5", count=count, grid=30).result
    assert result["points"].shape == (count, 2)
    assert_close(result["values"], franke(*result["points"].T), 1e-14)
    assert_close(result["estimate"], franke(*np.meshgrid(result["axis_1"], result["axis_2"])), 5e-3)
    assert 0 < result["run@iterations"] < 30
    assert result["run@residual"] <= 1e-6


LINE = np.linspace(0, 1, 12)
COLLINEAR = np.column_stack([LINE, 0.3 * LINE + 0.1])
REFUSED = {
    "collinear points": ({"points": COLLINEAR, "values": LINE**2}, ["collinear", "degree"]),
    "an infinite value": ({**CORNERS, "values": [0, 1, np.inf, 5]}, ["values", "row 2"]),
    "an infinite query": ({**CORNERS, "queries": [[0, 0], [0, np.inf]]}, ["queries", "row 1"]),
    "no values": ({"points": CORNERS["points"]}, ["values"]),
    "too few values": ({**CORNERS, "values": [1, 2, 3]}, ["values", "3", "4"]),
    "queries in 3-D": ({**CORNERS, "queries": np.ones((5, 3))}, ["queries", "2"]),
    "negative smoothing": ({**CORNERS, "smoothing": -0.1}, ["smoothing"]),
    "no epsilon": ({**CORNERS, "kernel": "gaussian"}, ["epsilon"]),
    "epsilon of 0": ({**CORNERS, "kernel": "gaussian", "epsilon": 0.0}, ["epsilon"]),
    "too high a degree": ({**CORNERS, "degree": 2}, ["degree 2", "6 points"]),
    "too few neighbors": ({**CORNERS, "neighbors": 2}, ["neighbors", "3 points"]),
    "iterative variance": ({**CORNERS, "solver": "iterative", "with_variance": True}, ["dense", "neighbors"]),
    "a grid and queries": ({**CORNERS, "grid": 3, "queries": [[0, 0]]}, ["grid", "queries"]),
    "a grid in 3-D": ({**CORNERS, "grid": [3, 3, 3]}, ["grid", "2 coordinates"]),
    "bounds out of order": ({**CORNERS, "grid": 3, "bounds": [1, 0, 2, 3]}, ["bounds", "xmin,xmax"]),
    "a fit that is no result": ({"fit": "in.h5"}, ["fit", "result.h5"]),
    "no count": ({"generate": "franke"}, ["count"]),
    "a matrix beyond memory": (
        {"generate": "franke", "count": 10**6, "solver": "dense"},
        ["TiB", "iterative"],
    ),
}


@pytest.mark.parametrize("name", REFUSED)
def test_bad_jobs_write_nothing(cpu, tmp_path, name):
    job, words = REFUSED[name]
    launch(cpu, **job).assert_error(*words)
    assert [path.name for path in tmp_path.iterdir()] == ["in.h5"]


def test_twins_are_named_across_ranks(cpu, tmp_path):
    write(tmp_path / "in.h5", points=[[1, 1], *CORNERS["points"]], values=[7, *CORNERS["values"]])
    cpu("in.h5", workload="rbf", ranks=4).assert_error("rows 0 and 4", "smoothing")


@pytest.mark.parametrize(("kind", "ranks"), [case("cpu", 2), case("gpu", 1)])
def test_a_query_with_collinear_neighbours_is_named(launcher, tmp_path, kind, ranks):
    points = np.vstack([COLLINEAR, np.add(CORNERS["points"], 9)])
    queries = [[9.5, 9.5], [9.2, 9.1], [9.9, 9.3], [0.5, 0.3]]
    job = {"points": points, "values": np.arange(16), "queries": queries, "neighbors": 4}
    launch(launcher(kind), ranks=ranks, **job).assert_error("query 3", "collinear", "neighbors")
    assert not list(tmp_path.glob("*/result.h5"))


def test_a_result_on_a_grid_is_an_input_without_warnings(cpu):
    first = cpu(workload="rbf", generate="franke", count=50, grid=9)
    again = cpu(first.folder / "result.h5")
    assert not again.lines("warning")
    assert_close(again.result["estimate"], first.result["estimate"], 1e-9)
