"""Files that earlier releases wrote. Answers agree to rounding, since another processor made them."""

import shutil

import numpy as np
import pytest
from harness import ROOT, read
from scipy.interpolate import RBFInterpolator

FIXTURES = ROOT / "tests" / "fixtures"


def each_with(file, job="*"):
    folders = [path.parent for path in sorted(FIXTURES.glob(f"format_*/{job}/{file}"))]
    assert folders
    return pytest.mark.parametrize("old", folders, ids=lambda path: f"{path.parent.name}-{path.name}")


def assert_agrees(outcome, expected, ignore=()):
    """A later release may add to a result, but not take away."""
    result = outcome.result
    assert not outcome.lines("warning")
    # An iterative fit is settled only as far as its tolerance, and its weights much less so.
    tolerance = 1e-7 if expected["@workload"] == "rbf" else 1e-10
    if "@model" in expected:
        ignore = [*ignore, "@source"]  # a built-in model's text is the release's own
    if expected["@workload"] == "nbody":
        ignore = [*ignore, "series/lagrangian_radius"]  # they were taken from the centre of mass
    if "price" in expected:  # the same paths, with a better estimator
        assert (abs(result["price"] - expected["price"]) < 3 * expected["price_error"]).all()
        assert (result["price_error"] < expected["price_error"]).all()
        np.testing.assert_allclose(result["implied_vol"], expected["implied_vol"], atol=2e-3)
        ignore = [*ignore, "price", "implied_vol"]
    for name, value in expected.items():
        if name.startswith(("run@", "weights", "polynomial", *ignore)):
            continue
        if np.asarray(value).dtype.kind == "f":
            np.testing.assert_allclose(result[name], value, rtol=tolerance, atol=tolerance, err_msg=name)
        else:
            np.testing.assert_array_equal(result[name], value, err_msg=name)


@each_with("input.h5")
def test_an_input_gives_its_result(cpu, old):
    expected = read(old / "result.h5")
    assert old.parent.name == f"format_{expected['run@format_version']}"
    assert_agrees(cpu(old / "input.h5", "--allow-code"), expected)


@each_with("checkpoint.h5")
def test_a_checkpoint_resumes(cpu, tmp_path, old):
    (tmp_path / "out").mkdir()
    shutil.copy(old / "checkpoint.h5", tmp_path / "out")
    outcome = cpu(old / "input.h5", "--allow-code", "-o", "out", "--resume")
    assert "Resuming from" in outcome.err
    assert_agrees(outcome, read(old / "result.h5"))


@each_with("snapshot_0001.h5")
def test_a_snapshot_and_a_result_go_on(cpu, old):
    rest = cpu(old / "snapshot_0001.h5", "--allow-code")
    assert_agrees(rest, read(old / "result.h5"), ignore=["series/"])
    further = cpu(rest.folder / "result.h5", "--allow-code", steps=12).result
    assert_agrees(cpu(old / "result.h5", "--allow-code", steps=12), further)


@each_with("result.h5", "rbf_*")
def test_a_fit_is_evaluated(cpu, old):
    given = read(old / "input.h5")
    result = cpu(workload="rbf", fit=old / "result.h5", queries=f"{old / 'input.h5'}:/queries").result
    expected = RBFInterpolator(given["points"], given["values"])(given["queries"])
    np.testing.assert_allclose(result["estimate"], expected, rtol=0, atol=1e-7)
