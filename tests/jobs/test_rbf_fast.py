"""The fast product, and fits that are split over ranks."""

import numpy as np
import pytest
from harness import assert_same_bits, case, read, write
from interrupted import AT_ONCE, RESUME, STOPPED
from radial import FUNCTIONS, KERNELS, assert_close, assert_right, distances, launch, monomials, scattered

FAST = {"solver": "iterative", "product": "fast"}


def surface(points):
    unit = (points - points.min(axis=0)) / np.ptp(points, axis=0).max()
    return np.sin(7 * unit[:, 0]) * np.cos(5 * unit[:, -1]) + np.exp(-20 * ((unit - 0.3) ** 2).sum(axis=1))


def summed(result, places):
    """The result's own weights and polynomial, by NumPy."""
    kernel = FUNCTIONS[result["@kernel"]](result["@epsilon"] * distances(places, result["points"]))
    return (
        kernel @ result["weights"]
        + monomials(places, result["points"], result["@degree"]) @ result["polynomial"]
    )


def assert_interpolates(result, tolerance=1e-6):
    rows = slice(None, None, len(result["points"]) // 400 + 1)
    smoothing = result.get("smoothing", result.get("@smoothing"))
    miss = summed(result, result["points"][rows]) + (smoothing * result["weights"] - result["values"])[rows]
    assert np.sqrt(np.mean(miss**2)) < 3 * tolerance * result["values"].std()


@pytest.mark.parametrize(
    ("kernel", "dimensions"),
    [(kernel, 2) for kernel in KERNELS] + [("linear", 1), ("linear", 3), ("exponential", 3)],
)
def test_every_kernel_is_summed_fast(device, kernel, dimensions):
    job = scattered(9000 if dimensions == 3 else 2500, dimensions, queries=300, kernel=kernel)
    outcome = launch(device, **job, **FAST)
    result = outcome.result
    assert result["run@order"] > 0
    assert not outcome.lines("warning")
    assert_interpolates(result)
    errors = (result["estimate"] - summed(result, job["queries"])) / job["values"].std()
    assert np.sqrt(np.mean(errors**2)) < 2e-6
    assert abs(errors).max() < 3e-5


def test_it_is_the_dense_interpolant_near_and_far(device):
    """The last queries are outside the tree's frame."""
    job = scattered(2100, 2, 2, queries=0) | {"smoothing": 0.01, "tolerance": 1e-9}
    reach = np.geomspace(10, 1e4, 300)[:, None]
    job["queries"] = 23 + reach * np.random.default_rng(1).uniform(-1, 1, (300, 2))
    fast, dense = (launch(device, **job, solver=solver).result for solver in ("iterative", "dense"))
    assert fast["run@order"] > 0
    assert (abs(fast["estimate"] - dense["estimate"]) < 1e-7 * reach).all()


def survey(name):
    random = np.random.default_rng(1)
    if name == "drill holes":
        collars = np.c_[random.uniform(0, 2000, (30, 2)), np.zeros(30)] + np.array([5e5, 7e6, 300])
        down = np.c_[random.normal(0, 0.2, (30, 2)), -np.ones(30)]
        return (collars[:, None] + down[:, None] * np.arange(200)[:, None]).reshape(-1, 3), {
            "kernel": "linear"
        }
    if name == "survey lines":
        x, y = (axis.ravel() for axis in np.meshgrid(np.arange(600) * 5.0, np.arange(10) * 300.0))
        return np.c_[x + 5e5, y + 3 * np.sin(x / 40 + y) + 7e6], {}
    return random.standard_cauchy((6000, 2)) if name == "clustered" else random.random((6000, 2)), {}


@pytest.mark.parametrize(
    ("name", "noise", "smoothing"),
    [
        ("drill holes", 0, 0),
        ("survey lines", 0, 0),
        ("clustered", 0, 0),
        ("even", 0.1, 0),
        ("even", 0.1, 0.01),
    ],
)
def test_hard_surveys_converge(device, name, noise, smoothing):
    points, model = survey(name)
    values = surface(points) + np.random.default_rng(2).normal(0, noise, len(points))
    outcome = launch(device, points=points, values=values, smoothing=smoothing, **model, **FAST)
    assert not outcome.lines("warning")
    assert outcome.result["run@iterations"] < 40
    assert_interpolates(outcome.result)


def test_weights_that_cancel_too_much_take_the_direct_product(device):
    """Fourteen digits are beyond the highest order."""
    job = scattered(2100, 3, queries=300, kernel="exponential") | {"epsilon": 0.2, "tolerance": 2e-13}
    outcome = launch(device, "--max-memory", "64M", **job, **FAST)
    assert sum("direct one" in line for line in outcome.lines("warning")) == 1
    assert outcome.result["run@order"] == 0
    assert_close(outcome.result["estimate"], summed(outcome.result, job["queries"]), 1e-11)


SPLIT = {
    "fast": scattered(3000, 2, 2, queries=700) | FAST,
    "fast in space": scattered(4000, 3, queries=700, kernel="linear") | FAST | {"tolerance": 1e-4},
    "direct": scattered(2100, 4, 9, queries=300, kernel="cubic") | {"solver": "iterative", "tolerance": 0.03},
    "local": scattered(3000, 3, 2, queries=700) | {"neighbors": 20, "with_variance": True},
    "kriging": scattered(2100, 2, queries=300)
    | FAST
    | {"variogram": "fit", "kernel": "exponential", "realisations": 2},
}


@pytest.mark.parametrize("name", SPLIT)
def test_any_ranks_give_the_same_bits(device, twin, name):
    job = SPLIT[name] | {"cross_validate": name != "fast in space"}
    job["points"] = job["points"] ** 2  # so that cells differ in size
    job["queries"] = job["queries"] ** 2
    alone = launch(device, "--threads", 2, **job).result
    assert_same_bits(launch(device, ranks=3, **job).result, alone)
    assert_same_bits(launch(twin, ranks=2, **job).result, alone)


@pytest.mark.parametrize("kind", ["cpu", pytest.param("gpu", marks=pytest.mark.gpu)])
def test_a_stopped_fit_goes_on_with_the_same_bits(launcher, tmp_path, kind):
    run = launcher(kind)
    write(tmp_path / "in.h5", workload="rbf", **SPLIT["fast"] | {"tolerance": 1e-3})
    whole = run("in.h5")
    for turn in range(3):
        assert run("in.h5", *RESUME, *AT_ONCE, ranks=1 + turn % 2).code == STOPPED
    assert read(tmp_path / "out/checkpoint.h5")["@_iterations"] > 1
    assert_same_bits(run("in.h5", *RESUME).result, whole.result)
    again = run(workload="rbf", fit=whole.folder / "result.h5", queries="in.h5:/queries", ranks=2).result
    np.testing.assert_array_equal(again["estimate"], whole.result["estimate"])


@pytest.mark.parametrize(
    ("kind", "method"),
    [case(kind, method) for kind in ("cpu", "gpu") for method in ("solver=iterative", "neighbors=8")],
)
def test_memory_falls_with_the_ranks(launcher, kind, method):
    count = 60_000 if kind == "cpu" else 2_000_000
    job = [
        "workload=rbf",
        "generate=franke",
        f"count={count}",
        f"query_count={count}",
        "tolerance=1e-2",
        method,
    ]
    one, four = (np.max(launcher(kind)(*job, ranks=ranks).result["run@memory_peak"]) for ranks in (1, 4))
    assert four < 1.5 * one / 4


@pytest.mark.sanitize
@pytest.mark.parametrize("ranks", [1, 3])
def test_hundreds_of_points_at_one_place_are_told_apart(cpu, ranks):
    """SciPy's interface keeps them, and they fill several leaves."""
    job = scattered(300, 2) | {"smoothing": 0.5, "tolerance": 1e-10}
    job["points"] = np.r_[job["points"], np.tile(job["points"][7], (400, 1))]
    job["values"] = np.r_[job["values"], np.linspace(0, 4, 400)]
    result = launch(cpu, ranks=ranks, **job, **FAST, _keeps_repeats=True).result
    assert len(result["points"]) == 700
    assert_right(result, job, 1e-7)


def test_a_tight_budget_takes_the_direct_product(cpu):
    outcome = launch(cpu, "--max-memory", "2600K", **scattered(2100, 3, kernel="linear"), **FAST)
    assert any("memory" in line for line in outcome.lines("warning"))
    assert_interpolates(outcome.result)
