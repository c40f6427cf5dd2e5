"""The solvers, the choice among them and of epsilon, and the reuse of a fit."""

import numpy as np
import pytest
from harness import case, memory
from radial import assert_close, assert_right, assert_sums_of_weights, launch, leave_one_out, scattered


@pytest.mark.parametrize(
    ("kind", "ranks", "kernel", "dimensions", "columns", "smoothing"),
    [
        case("cpu", 1, "gaussian", 2, None, 0),
        case("cpu", 2, "cubic", 3, 2, 0.1, marks=[pytest.mark.sanitize]),
        case("cpu", 4, "thin_plate_spline", 2, None, 0),
        case("standin", 3, "exponential", 4, 5, 0.1),
        case("gpu", 1, "cubic", 3, 5, 0.1),
        case("gpu", 4, "thin_plate_spline", 2, None, 0),
        case("nccl", 2, "exponential", 2, 2, 0.1),
    ],
)
def test_iteration_finds_the_global_interpolant(
    launcher, kind, ranks, kernel, dimensions, columns, smoothing
):
    job = scattered(701, dimensions, columns, kernel=kernel)
    job |= {"smoothing": smoothing * (np.arange(701) % 3), "solver": "iterative", "tolerance": 1e-10}
    result = launch(launcher(kind), ranks=ranks, **job).result
    assert_right(result, job, 1e-7)
    assert_sums_of_weights(result, job["queries"])
    assert 1 < result["run@iterations"] < 100


def test_the_reported_residual_is_the_true_one(cpu):
    job = scattered(900, 2, queries=0)
    result = launch(cpu, **job, queries=job["points"], solver="iterative", tolerance=1e-3).result
    plane = np.c_[np.ones(900), job["points"]]
    rest = job["values"] - plane @ np.linalg.lstsq(plane, job["values"], rcond=None)[0]
    miss = np.linalg.norm(result["estimate"] - job["values"]) / np.linalg.norm(rest)
    assert 1e-9 < miss <= 1e-3
    assert result["run@residual"] == pytest.approx(miss, rel=1e-4)


@pytest.mark.parametrize(
    ("kind", "count", "budget", "solver"),
    [
        case("cpu", 1003, "1G", "dense"),
        case("cpu", 1003, "4M", "iterative"),
        case("gpu", 47000, "24G", "dense"),
        case("gpu", 47000, "256M", "iterative"),
    ],
)
def test_auto_says_which_solver_the_budget_allows(launcher, kind, count, budget, solver):
    """The matrix of 47,000 points has more than 2^31 entries."""
    x = np.arange(count)
    job = {"points": x, "values": x % 7, "queries": [3.25, count - 1.5], "kernel": "linear"}
    outcome = launch(launcher(kind), "--max-memory", budget, **job)
    assert_close(outcome.result["estimate"], [3.25, 0.5], 1e-5)
    assert f"{solver} fit" in outcome.err
    assert outcome.result["@solver"] == solver
    assert (outcome.result["run@iterations"] > 0) == (solver == "iterative")


def assert_fell_back(outcome):
    assert sum("Cholesky" in line and "LU" in line for line in outcome.lines("warning")) == 1, outcome.err


def test_a_flat_gaussian_falls_back_on_lu(device):
    job = {**scattered(100, 2), "kernel": "gaussian", "epsilon": 0.1, "tolerance": 1e-4}
    job["values"] = np.sin(job["points"].sum(axis=1) / 10)
    outcome = launch(device, **job)
    assert_close(outcome.result["estimate"], np.sin(job["queries"].sum(axis=1) / 10), 1e-3)
    assert_fell_back(outcome)


@pytest.mark.filterwarnings("ignore:`degree`")
@pytest.mark.parametrize(("kind", "ranks"), [case("cpu", 2), case("gpu", 1)])
def test_too_low_a_degree_falls_back_on_lu(launcher, kind, ranks):
    job = {**scattered(50, 2, 2, kernel="cubic"), "degree": 0}
    outcome = launch(launcher(kind), ranks=ranks, **job)
    assert_right(outcome.result, job)
    assert_fell_back(outcome)
    assert any("degree" in line for line in outcome.lines("warning"))


@pytest.mark.parametrize(
    ("kind", "ranks", "kernel", "more"),
    [
        case("cpu", 3, "gaussian", {}, marks=[pytest.mark.sanitize]),
        case("cpu", 1, "inverse_quadratic", {"solver": "iterative", "tolerance": 1e-9}),
        case("cpu", 1, "gaussian", {"neighbors": 20, "smoothing": 0.01}),
        case("gpu", 2, "gaussian", {"smoothing": 0.01}),
    ],
)
def test_auto_epsilon_has_the_least_leave_one_out_error(launcher, kind, ranks, kernel, more):
    job = {**scattered(36, 2), "kernel": kernel, **more}
    job["values"] = 1 / (1 + ((job["points"] - 3) ** 2).sum(axis=1)) + np.sin(job["points"][:, 0]) / 4
    result = launch(launcher(kind), ranks=ranks, **job, epsilon="auto").result
    chosen = result["@epsilon"]
    assert_right(result, {**job, "epsilon": chosen}, 1e-6)
    others = [leave_one_out({**job, "epsilon": epsilon}) for epsilon in np.geomspace(0.2, 3, 20)]
    assert leave_one_out({**job, "epsilon": chosen}) < 1.02 * min(others)


@pytest.mark.parametrize("method", [{"neighbors": 20}, {"solver": "iterative", "tolerance": 1e-10}])
def test_auto_epsilon_on_patches_takes_many_columns(device, method):
    job = {**scattered(60, 2, 5, kernel="gaussian"), "smoothing": 0.01, **method}
    result = launch(device, **{**job, "epsilon": "auto"}).result
    assert_right(result, {**job, "epsilon": result["@epsilon"]}, 1e-6)


@pytest.mark.parametrize(
    ("kind", "ranks", "first", "second"),
    [
        case("cpu", 2, {"epsilon": "auto"}, {}),
        case("cpu", 1, {"solver": "iterative", "tolerance": 1e-11, "degree": 2}, {}),
        case("cpu", 1, {"smoothing": np.arange(300) % 3 / 10}, {"with_variance": True}),
        case("cpu", 1, {"neighbors": 15, "smoothing": 0.1}, {"with_variance": True}),
        case("gpu", 1, {"degree": 1}, {}),
    ],
)
def test_an_earlier_fit_answers_new_queries(launcher, kind, ranks, first, second):
    job = {**scattered(300, 2, 2, kernel="exponential"), **first}
    queries = job.pop("queries")
    earlier = launch(launcher("cpu"), "-o", "old", **job).result
    assert earlier["estimate"].shape == (0, 2)
    outcome = launch(launcher(kind), ranks=ranks, fit="old/result.h5", queries=queries, **second)
    assert_right(outcome.result, {**job, **second, "epsilon": earlier["@epsilon"], "queries": queries})
    assert not outcome.lines("warning")
    if not second:
        np.testing.assert_array_equal(outcome.result["weights"], earlier["weights"])


@pytest.mark.parametrize("more", [{}, {"neighbors": 15}])
def test_an_earlier_fit_keeps_its_variance_unless_told_otherwise(cpu, more):
    job = {**scattered(60, 2, None, kernel="exponential"), "with_variance": True, **more}
    earlier = launch(cpu, "-o", "old", **job).result
    again = {"fit": "old/result.h5", "queries": job["queries"]}
    np.testing.assert_allclose(launch(cpu, **again).result["variance"], earlier["variance"], atol=1e-12)
    assert "variance" not in launch(cpu, **again, with_variance=False).result


@pytest.mark.parametrize(
    ("kind", "ranks", "columns", "more"),
    [
        case("cpu", 3, None, {"with_variance": True}),
        case("cpu", 1, 6, {}),
        case("cpu", 1, None, {"neighbors": 12}),
        case("gpu", 1, 6, {"with_variance": True}),
    ],
)
def test_queries_stream_through_a_small_budget(launcher, kind, ranks, columns, more):
    job = {**scattered(40, 2, columns, queries=101), **more}
    rows = np.random.default_rng(1).integers(101, size=100_003)
    many = {**job, "queries": job["queries"][rows]}
    outcome = launch(launcher(kind), "--max-memory", "1M", ranks=ranks, **many)
    result = outcome.result
    assert 0 < max(memory(outcome)) <= 2**20
    firsts = np.unique(rows, return_index=True)[1]
    few = {name: result[name][firsts] for name in ("estimate", "variance") if name in result}
    assert_right({**result, **few}, job)
    for name, values in few.items():
        assert_close(result[name], values[rows], 1e-11)


@pytest.mark.parametrize(
    ("kind", "ranks", "more"),
    [case("cpu", 2, {}), case("cpu", 1, {"neighbors": 20}), case("gpu", 1, {})],
)
def test_a_fit_that_misses_its_data_leaves_nothing(launcher, tmp_path, kind, ranks, more):
    job = {"points": np.linspace(0, 1, 20), "values": (-1) ** np.arange(20), "queries": [0.5], **more}
    outcome = launch(launcher(kind), ranks=ranks, **job, kernel="gaussian", epsilon=0.1)
    outcome.assert_error("ill-conditioned", "epsilon", "smoothing", code=1)
    assert [path.name for path in tmp_path.iterdir()] == ["in.h5"]


def test_an_iteration_that_cannot_converge_gives_up(cpu, tmp_path):
    job = {**scattered(400, 2), "values": (-1) ** np.arange(400), "kernel": "gaussian", "epsilon": 0.05}
    launch(cpu, **job, solver="iterative").assert_error("ill-conditioned", code=1)
    assert [path.name for path in tmp_path.iterdir()] == ["in.h5"]


@pytest.mark.parametrize("method", [{"solver": "iterative"}, {"solver": "dense"}, {"neighbors": 30}], ids=str)
def test_a_large_mean_loosens_no_fit(device, method):
    job = scattered(1500, 2, queries=0)
    for values in (job["values"] + 979_900, np.full(1500, 979_900.1), 1e6 + job["points"] @ [3.1, -700]):
        result = launch(device, points=job["points"], values=values, queries=job["points"], **method).result
        assert abs(result["estimate"] - values).max() < 1e-5


STATIONS = np.array([[0, 0, 1], [0, 0, 2], [1e5, 0, 3], [0, 1e5, 4], [1e5, 1e5, 7], [3e4, 6e4, 2]])


@pytest.mark.sanitize
def test_repeated_stations_become_their_mean(device):
    outcome = launch(
        device, ranks=2, points=STATIONS[:, :2], values=STATIONS[:, 2], smoothing=0.1, queries=[[5e4, 5e4]]
    )
    result = outcome.result
    assert "Merged 1 repeated row" in outcome.err
    assert result["estimate"] == pytest.approx([2.3198], abs=1e-4)
    assert (result["values"][0], list(result["smoothing"])) == (1.5, [0.05, 0.1, 0.1, 0.1, 0.1])
    again = device(workload="rbf", fit=outcome.folder / "result.h5", queries="5e4,5e4").result
    assert again["estimate"] == pytest.approx(result["estimate"])


@pytest.mark.parametrize("solver", ["dense", "iterative"])
def test_merging_leaves_the_surface_as_it_is(cpu, solver):
    """SciPy fits the rows as they are. One of some places' repeats is not smoothed."""
    random, job = np.random.default_rng(3), scattered(60, 2, 2)
    rows = random.permutation(np.r_[:60, random.integers(60, size=90)])
    job |= {"points": job["points"][rows], "values": job["values"][rows] + random.normal(size=(150, 2))}
    job |= {"smoothing": random.uniform(0.1, 2, 150), "solver": solver, "tolerance": 1e-11}
    job["smoothing"][np.unique(rows, return_index=True)[1][::4]] = 0
    result = launch(cpu, **job).result
    assert len(result["points"]) == 60
    assert_right(result, job, 1e-7)


def test_unsmoothed_repeats_must_agree(cpu):
    job = {"points": STATIONS[:, :2], "queries": [[0, 0]]}
    launch(cpu, **job, values=STATIONS[:, 2]).assert_error("rows 0 and 1", "different values", "smoothing")
    assert launch(cpu, **job, values=[2, 2, 3, 4, 7, 2]).result["estimate"] == pytest.approx([2])


def test_an_unknown_kernel_gets_the_whole_list(cpu):
    launch(cpu, **scattered(9, 2), kernel="wendland").assert_error("linear|", "|exponential|matern")
