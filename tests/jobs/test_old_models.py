"""The example models of version 0.1.0, as a user who copied one still has it, on their inputs of then."""

import subprocess

import numpy as np
import pytest
from harness import ROOT

ARCHIVE = ROOT / "tests" / "fixtures" / "programs_0.1.0.tar.gz"


@pytest.mark.parametrize("name", ["boids", "circles", "life", "predator_prey", "schelling", "sir", "walk"])
def test_a_model_gives_the_series_that_it_gave(cpu, tmp_path, name):
    """The archive's series are from the same command in that version."""
    subprocess.run(["tar", "xf", ARCHIVE], cwd=tmp_path, check=True)
    outcome = cpu(f"inputs/{name}.h5", model=f"inputs/{name}.c", steps=4, series_every=1, precision="f64")
    assert not outcome.lines("warning")
    found, expected = (
        np.genfromtxt(path, delimiter=",", names=True)
        for path in (outcome.folder / "series.csv", tmp_path / "series" / f"{name}.csv")
    )
    assert found.dtype.names == expected.dtype.names
    np.testing.assert_allclose(found.tolist(), expected.tolist(), rtol=1e-10, atol=1e-10)
