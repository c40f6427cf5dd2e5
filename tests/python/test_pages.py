"""The manual's Python, and the examples."""

import numpy as np
import pytest
from harness import ROOT
from manual import PAGES, examples, is_of_the_package
from matplotlib.image import imread


@pytest.mark.parametrize("page", list(filter(is_of_the_package, PAGES)), ids=lambda page: page.stem)
def test_the_pages_code_runs(python, page):
    blocks = [example.text for example in examples(page) if example.language == "python"]
    assert "Warning" not in python("".join(blocks)).err


@pytest.mark.parametrize("name", ["cluster", "flock", "kriging"])
def test_an_example_draws_its_picture(device, python, tmp_path, name):
    assert "Warning" not in python(ROOT / "examples" / f"{name}.py").err
    assert np.ptp(imread(tmp_path / f"{name}.png")[..., :3], axis=2).max() > 0.3
