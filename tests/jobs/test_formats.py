"""Files that earlier releases wrote. Answers agree to rounding, since another processor made them."""

import shutil
import subprocess
import tarfile
from pathlib import Path

import numpy as np
import pytest
from harness import ROOT, read
from scipy.interpolate import RBFInterpolator

FIXTURES = ROOT / "tests" / "fixtures"


def stored():
    """The files of each format, which is a folder or else the archive of one."""
    yield from (path.relative_to(FIXTURES) for path in FIXTURES.glob("format_*/*/*"))
    for path in FIXTURES.glob("format_*.tar.gz"):
        with tarfile.open(path) as archive:
            yield from map(Path, archive.getnames())


def each_with(file, job="*"):
    folders = [str(path.parent) for path in sorted(stored()) if path.match(f"{job}/{file}")]
    assert folders
    return pytest.mark.parametrize("old", folders, indirect=True)


@pytest.fixture(scope="module")
def unpacked(tmp_path_factory):
    place = tmp_path_factory.mktemp("formats")
    for path in FIXTURES.glob("format_*.tar.gz"):
        subprocess.run(["tar", "xf", path], cwd=place, check=True)
    return place


@pytest.fixture
def old(request, unpacked):
    return (FIXTURES if (FIXTURES / request.param).is_dir() else unpacked) / request.param


def assert_agrees(outcome, expected, ignore=()):
    """A later release may add to a result, but not take away."""
    result = outcome.result
    assert not outcome.lines("warning")
    # An iterative fit is settled only as far as its tolerance, and its weights much less so.
    tolerance = 1e-7 if expected["@workload"] == "rbf" else 1e-10
    if "@model" in expected:
        ignore = [*ignore, "@source"]  # a built-in model's text is the release's own
    first_format = expected["run@format_version"] == 1
    if first_format and expected["@workload"] == "nbody":
        ignore = [*ignore, "series/lagrangian_radius"]  # they were taken from the centre of mass
    if first_format and "price" in expected:  # the same paths, with a better estimator
        assert (abs(result["price"] - expected["price"]) < 3 * expected["price_error"]).all()
        assert (result["price_error"] < expected["price_error"]).all()
        np.testing.assert_allclose(result["implied_vol"], expected["implied_vol"], atol=2e-3)
        ignore = [*ignore, "price", "implied_vol"]
    for name, value in expected.items():
        if name.startswith(("run@", "weights", "polynomial", *ignore)):
            continue
        if np.asarray(value).dtype.kind in "fc":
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
    for path in old.glob("checkpoint.*"):
        shutil.copy(path, tmp_path / "out")
    outcome = cpu(old / "input.h5", "--allow-code", "-o", "out", "--resume")
    if "lays the result out otherwise" in outcome.err and "HDF5 1.10." not in cpu("--info").out:
        pytest.skip("an unfinished result goes on only with the HDF5 that began it, which was 1.10")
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


@each_with("result.h5", "kriging")
def test_a_kriging_is_evaluated(cpu, old):
    places = {name: f"{old / 'input.h5'}:/{name}" for name in ("queries", "query_drift")}
    result, expected = cpu(workload="rbf", fit=old / "result.h5", **places).result, read(old / "result.h5")
    for name in ("estimate", "variance"):
        np.testing.assert_allclose(result[name], expected[name], rtol=0, atol=1e-7)
