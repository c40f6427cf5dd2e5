"""The manual's Python, and the examples."""

import re

import numpy as np
import pytest
from harness import ROOT
from matplotlib.image import imread


@pytest.mark.parametrize("page", ["README.md", "docs/python.md"])
def test_the_pages_code_runs(python, page):
    blocks = re.findall(r"^```python\n(.*?)^```", (ROOT / page).read_text(), re.MULTILINE | re.DOTALL)
    assert blocks
    assert "Warning" not in python("".join(blocks)).err


@pytest.mark.parametrize("name", ["cluster", "flock", "kriging"])
def test_an_example_draws_its_picture(device, python, tmp_path, name):
    assert "Warning" not in python(ROOT / "examples" / f"{name}.py").err
    assert np.ptp(imread(tmp_path / f"{name}.png")[..., :3], axis=2).max() > 0.3
