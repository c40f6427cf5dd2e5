"""How a `paths` job can be given, and what is refused."""

import numpy as np
import pytest
from fractional import assert_right, example, launch
from harness import memory

NOISE = {"hurst": 0.7, "steps": 10, "count": 5}
BERGOMI = {**NOISE, "process": "rbergomi", "eta": 1.0, "rho": -0.5, "xi": 0.04}


def without(job, name):
    return {key: value for key, value in job.items() if key != name}


@pytest.mark.parametrize("job", [NOISE, {**NOISE, "process": "fou"}, BERGOMI], ids=["fgn", "fou", "rbergomi"])
def test_defaults(cpu, job):
    outcome = cpu(workload="paths", **job)
    assert_right(outcome.result, **job)
    assert not outcome.lines("warning")
    assert [path.name for path in outcome.folder.iterdir()] == ["result.h5"]


def test_a_forward_variance_curve_from_a_table_is_saved_with_the_job(cpu, tmp_path):
    job = {**BERGOMI, "xi": np.linspace(0, 0.2, 10), "strike": 1.0}
    np.savetxt(tmp_path / "curve.csv", job["xi"], header="xi", comments="")
    saving = cpu("--save-input", "saved.h5", workload="paths", **{**job, "xi": "curve.csv:xi"})
    assert saving.code == 0, saving.err
    (tmp_path / "curve.csv").unlink()
    outcome = cpu("saved.h5")
    assert not outcome.lines("warning")
    assert_right(outcome.result, **job)
    np.testing.assert_array_equal(outcome.result["xi"], job["xi"])


def test_any_maturity_is_accepted(cpu):
    job = {**BERGOMI, "count": 2000, "strike": [1.0], "t_end": 1.0, "maturity": [0.25, 1e-4, np.pi]}
    assert_right(launch(cpu, **job).result, **job)


@pytest.mark.sanitize
def test_forward_variances_at_times(device, tmp_path):
    curve = np.array([[0.1, 0.04], [0.33, 0.09], [0.33, 0.01], [0.8, 0.05]])
    np.savetxt(tmp_path / "curve.csv", curve, delimiter=",", header="time,variance", comments="")
    job = {**BERGOMI, "count": 2000, "keep": 5, "strike": 1.0}
    outcome = device(workload="paths", **job | {"xi": "curve.csv:time,variance"}, maturity="0.05,0.5,1")
    assert_right(outcome.result, **job | {"xi": curve}, maturity=[0.05, 0.5, 1])
    certain = device(outcome.folder / "result.h5", eta=0).result
    np.testing.assert_allclose(certain["implied_vol"][[0, 2], 0] ** 2, [0.04, 0.04305])


def test_overwriting_drops_an_earlier_smile(cpu):
    assert (launch(cpu, "-o", "run", **example("rbergomi", 10, 5)).folder / "smile.csv").exists()
    folder = launch(cpu, "-o", "run", "--overwrite", **NOISE).folder
    assert [path.name for path in folder.iterdir()] == ["result.h5"]


def test_what_is_ignored_gets_a_warning(cpu):
    users = {"barrier": "fbm", "theta": "fou", "eta": "rbergomi", "xi": "rbergomi", "strike": "rbergomi"}
    outcome = cpu(workload="paths", **NOISE, **dict.fromkeys(users, 1), keep=6)
    warnings = outcome.lines("warning")
    assert len(warnings) == len(users) + 1
    for name, user in users.items():
        assert any(f"{name} is ignored" in line and user in line for line in warnings), warnings
    assert any("keep=6" in line for line in warnings)
    assert_right(outcome.result, **NOISE)


def test_memory_does_not_grow_with_count(cpu):
    job = {"workload": "paths", **BERGOMI, "steps": 500, "strike": 1, "barrier": 2}
    many, more = (memory(cpu("--check", **{**job, "count": count})) for count in ("1e9", "1e10"))
    assert many == more
    assert many[0] < 2**26


REFUSED = {
    **{f"hurst of {value}": ({**NOISE, "hurst": value}, ["hurst"]) for value in (0.0, 1.0, np.nan)},
    **{f"no {name}": (without(BERGOMI, name), ["needs " + name]) for name in without(BERGOMI, "process")},
    "no step": ({**NOISE, "steps": 0}, ["steps"]),
    "too many steps": ({**NOISE, "steps": 2**24 + 1}, ["steps"]),
    "no path": ({**NOISE, "count": 0}, ["count"]),
    "too many paths to sum": ({**NOISE, "steps": 2**20, "count": 10**12, "keep": 0}, ["count", "limit"]),
    "more than the disk": ({**NOISE, "steps": 2**14, "count": 10**10}, ["disk", "keep"]),
    "no time": ({**NOISE, "t_end": 0.0}, ["t_end"]),
    "beyond f32": ({**NOISE, "t_end": 1e60, "precision": "f32"}, ["precision=f64"]),
    "unknown process": ({**NOISE, "process": "heston"}, ["heston", "rbergomi"]),
    "barrier of NaN": ({**NOISE, "process": "fbm", "barrier": [1, np.nan]}, ["barrier"]),
    "too many barriers": ({**NOISE, "process": "fbm", "barrier": np.arange(65.0)}, ["barrier", "64"]),
    "rho past 1": ({**BERGOMI, "rho": 1.01}, ["rho"]),
    "short xi": ({**BERGOMI, "xi": [0.1] * 9}, ["xi", "9", "10"]),
    "negative xi": ({**BERGOMI, "xi": [0.1] * 9 + [-0.1]}, ["xi", "9"]),
    "strike of 0": ({**BERGOMI, "strike": [1, 0]}, ["strike"]),
    "maturity past the steps of xi": (
        {**BERGOMI, "xi": [0.1] * 10, "strike": 1, "maturity": 2, "t_end": 1},
        ["maturity", "t_end", "table"],
    ),
    "times out of order": (
        {**BERGOMI, "xi": [[0, 0.1], [2, 0.1], [1, 0.1]]},
        ["xi", "row 2", "order of time"],
    ),
    "noise lost in f32": ({**NOISE, "process": "fou", "mu": 1e6, "precision": "f32"}, ["precision=f64"]),
    "moves lost in f32": ({**BERGOMI, "xi": 1e-12, "precision": "f32"}, ["precision=f64"]),
}


@pytest.mark.parametrize("name", REFUSED)
def test_bad_jobs_write_nothing(cpu, tmp_path, name):
    job, words = REFUSED[name]
    launch(cpu, **job).assert_error(*words)
    assert [path.name for path in tmp_path.iterdir()] == ["in.h5"]


def test_a_budget_below_one_chunk_is_refused(cpu):
    launch(cpu, "--max-memory", "1M", **{**NOISE, "steps": 2**20}).assert_error("MiB")


def test_a_failure_on_one_rank_reaches_all(launcher, tmp_path):
    each = [{}, {"STANDIN_FAIL_AFTER": 2}]
    outcome = launch(launcher("standin"), each=each, **example("rbergomi", 100, 3000))
    outcome.assert_error("told to fail", code=1)
    assert not list(tmp_path.glob("*/result.h5"))
