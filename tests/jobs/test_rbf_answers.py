"""Interpolants beside SciPy's and published ones, for every kernel and method."""

import numpy as np
import pytest
from harness import case, public
from radial import (
    CORNERS,
    DEFAULT_DEGREE,
    KERNELS,
    assert_close,
    assert_right,
    assert_sums_of_weights,
    expected,
    launch,
    scattered,
)

TABULATED = ["thin_plate_spline", "gaussian", "exponential"]


def near_and_far(points):
    """On the points, then from next to one of them to far beyond all, closely where exp underflows."""
    reach = np.concatenate([np.geomspace(1e-15, 1e30, 500), np.arange(1, 60, 0.1), np.arange(60, 2700, 7)])
    ways = np.random.default_rng(1).normal(size=(len(reach), points.shape[1]))
    return np.vstack([points, points[0] + reach[:, None] * ways / np.linalg.norm(ways, axis=1)[:, None]])


@pytest.mark.parametrize(
    ("kind", "kernel", "dimensions"),
    [case("cpu", kernel, dimensions) for kernel in KERNELS for dimensions in (1, 2, 3, 4)]
    + [case("gpu", kernel, dimensions) for kernel in TABULATED for dimensions in (1, 2, 3, 4)]
    + [case("gpu", kernel, 1 + k % 4) for k, kernel in enumerate(KERNELS) if kernel not in TABULATED],
)
def test_every_kernel_at_every_distance(launcher, kind, kernel, dimensions):
    job = scattered([13, 61, 75, 83][dimensions - 1], dimensions, kernel=kernel)
    # With no polynomial to hide them, the tails must be right too.
    least = -1 if kernel in KERNELS[5:] else DEFAULT_DEGREE[kernel]
    job |= [
        {"degree": 3},
        {},
        {"degree": least, "smoothing": 0.05},
        {"degree": least + 1, "smoothing": np.arange(len(job["points"])) % 3 / 10},
    ][dimensions - 1]
    queries = np.vstack([job["queries"], near_and_far(job["points"])])
    outcome = launch(launcher(kind), **{**job, "queries": queries})
    result = outcome.result
    assert not outcome.lines("warning")
    assert_right({**result, "estimate": result["estimate"][: len(job["queries"])]}, job)
    assert_sums_of_weights(result, queries)


@pytest.mark.parametrize(
    ("kind", "ranks", "kernel", "dimensions", "columns", "neighbors"),
    [case("cpu", 1, kernel, 1 + k % 4, None, 9 + 7 * (k % 4)) for k, kernel in enumerate(KERNELS)]
    + [case("cpu", 3, "cubic", 2, 3, 500, marks=[pytest.mark.sanitize])]
    + [case("gpu", 1, "quintic", 3, None, 45), case("gpu", 1, "gaussian", 1, 6, 5)]
    + [case("gpu", 2, "spherical", 2, 2, 20), case("gpu", 1, "thin_plate_spline", 4, None, 30)],
)
def test_neighbors(launcher, kind, ranks, kernel, dimensions, columns, neighbors):
    job = scattered(120, dimensions, columns, kernel=kernel)
    job |= {"neighbors": neighbors, "with_variance": True}
    if dimensions > 1:
        job["smoothing"] = np.arange(120) % 3 / 10
    assert_right(launch(launcher(kind), ranks=ranks, **job).result, job)


@pytest.mark.parametrize(
    ("kind", "ranks", "kernel", "columns"),
    [
        case("cpu", 2, "spherical", 2, marks=[pytest.mark.sanitize, pytest.mark.leaks]),
        case("cpu", 4, "thin_plate_spline", 7),
        case("standin", 1, "exponential", 4),
        case("gpu", 1, "exponential", 4),
        case("gpu", 3, "thin_plate_spline", 5),
    ],
)
def test_columns_and_variance_of_a_dense_fit(launcher, kind, ranks, kernel, columns):
    job = scattered(301, 2, columns, queries=403, kernel=kernel)
    job |= {"with_variance": True, "smoothing": np.arange(301) % 3 / 10}
    result = launch(launcher(kind), ranks=ranks, **job).result
    assert_right(result, job)
    assert_sums_of_weights(result, job["queries"])
    for name in ("points", "values", "smoothing"):
        np.testing.assert_array_equal(result[name], job[name])


@pytest.mark.parametrize("shift", [(0, 0), (500000, 7500000)])
@pytest.mark.parametrize("ranks", [1, 2, 3, 4])
def test_corners(device, ranks, shift):
    points, queries = np.add(CORNERS["points"], shift), np.add([[0.25, 0.25], [1, 1]], shift)
    result = launch(device, ranks=ranks, points=points, values=CORNERS["values"], queries=queries).result
    assert_close(result["estimate"], [0.915938877003349, 5], 1e-13)


@pytest.mark.parametrize("ranks", [1, 2, 3, 4])
def test_smoothing_reconciles_twins(device, ranks):
    job = {"points": [*CORNERS["points"], [1, 1]], "values": [*CORNERS["values"], 7], "smoothing": 0.1}
    assert_close(
        launch(device, ranks=ranks, **job, queries=[[0.25, 0.25]]).result["estimate"],
        [0.971009056852649],
        1e-13,
    )


@pytest.mark.parametrize("ranks", [1, 2, 3, 4])
def test_a_line_suits_the_linear_kernel(device, ranks):
    job = {"points": [[1, 4], [2, 4], [3, 4]], "values": [2, 5, 8], "queries": [[2.5, 4]]}
    assert_close(launch(device, ranks=ranks, **job, kernel="linear").result["estimate"], [6.5], 1e-13)


@pytest.mark.parametrize("ranks", [1, 2, 3, 4])
def test_points_far_from_the_origin(device, ranks):
    job = {"points": [1e13, 1e13 + 100], "values": [0, 1], "queries": [1e13 + 25]}
    assert_close(launch(device, ranks=ranks, **job, kernel="linear").result["estimate"], [0.25], 1e-13)


def test_topo(device, tmp_path):
    table = public("topo.csv")
    (tmp_path / "where.csv").write_text("x,y\n3,3\n0.3,6.1\n")
    outcome = device(workload="rbf", points=f"{table}:x,y", values=f"{table}:z", queries="where.csv")
    assert_close(outcome.result["estimate"], [816.47533378, 870], 1e-11)


@pytest.fixture
def meuse():
    table = public("meuse.txt")
    zinc = np.loadtxt(table, delimiter=",", skiprows=1, usecols=5)
    return {"points": f"{table}:x,y", "values": np.log(zinc), "queries": [[181180, 333740]]}


def test_meuse_by_thin_plate(device, meuse):
    assert_close(launch(device, **meuse).result["estimate"], [6.72050698567], 1e-10)


def test_meuse_by_ordinary_kriging(device, meuse):
    """As gstat gives it."""
    sill, reach, nugget = 0.5906078, 897.0209, 0.05066243
    model = {"kernel": "spherical", "epsilon": 1 / reach, "smoothing": nugget / sill}
    result = launch(device, **meuse, **model, with_variance=True).result
    assert_close(result["estimate"], [6.499624], 1e-7)
    assert_close(result["variance"] * sill + nugget, [0.3198084], 1e-7)


@pytest.mark.parametrize("kind", [case("standin"), case("gpu")])
def test_a_dense_fit_large_enough_for_a_warm_up(launcher, kind):
    """On a card, the sums are also cut in layers, and the last block of queries is not full."""
    job = scattered(2100, 3, queries=1101)
    assert_close(launch(launcher(kind), **job).result["estimate"], expected(job))
