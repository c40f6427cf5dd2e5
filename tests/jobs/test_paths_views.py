"""The ready `paths` jobs, and their plots."""

import numpy as np
import pytest
from fractional import example, launch
from harness import ROOT, plot
from pictures import assert_drawn, curves, panels


def test_the_ready_motion_spreads_as_its_title_says(cpu):
    outcome = cpu(ROOT / "inputs" / "fractional_brownian.h5")
    result = outcome.result
    np.testing.assert_allclose(result["variance"], result["time"] ** 1.4, rtol=0.045)
    (axes,) = panels(outcome.folder / "result.h5", "paths")
    np.testing.assert_array_equal(curves(axes), [*result["paths"][:5], result["mean"]])
    assert axes.collections[0].get_paths()[0].vertices[:, 1].max() == pytest.approx(1, abs=0.04)


def test_the_ready_first_passage_lies_within_slepians_bound(cpu):
    """With H below 1/2, a path gets further than the Brownian motion that has the same variances."""
    outcome = cpu(ROOT / "inputs" / "first_passage.h5")
    result = outcome.result
    brownian = np.array([0.3829, 0.6827, 0.9545])
    assert (result["survival"][:, -1] < brownian).all()
    assert (np.diff(result["survival"][:, -1], prepend=0) > 0.1).all()
    np.testing.assert_array_equal(
        curves(panels(outcome.folder / "result.h5", "paths")[1]), result["survival"]
    )
    assert_drawn(outcome.folder, "paths.png")


def test_the_ready_smile_has_the_published_price_and_a_skew(cpu):
    outcome = cpu(ROOT / "inputs" / "volatility_smile.h5")
    result = outcome.result
    at = (1, list(result["@strike"]).index(1))
    assert result["price"][at] == pytest.approx(0.0791, abs=2e-4 + 3 * result["price_error"][at])
    assert (np.diff(result["implied_vol"][:, :9]) < 0).all()
    assert_drawn(outcome.folder, "smile.png")
    assert plot(outcome.folder, "--kind", "paths").stdout == f"{outcome.folder / 'paths.png'}\n"


@pytest.mark.parametrize("maturity", [[1.0, 0.5], 1.0])
def test_a_smile_is_drawn_in_order_from_the_result_or_the_table(cpu, maturity):
    outcome = launch(cpu, **example("rbergomi", 10, 99, strike=[1.1, 1e30, 0.9], maturity=maturity))
    expected = outcome.result["implied_vol"][::-1, [2, 0, 1]]
    assert np.isnan(expected[:, -1]).all()
    for name in ("result.h5", "smile.csv"):
        np.testing.assert_array_equal(curves(*panels(outcome.folder / name, "smile")), expected)


@pytest.mark.parametrize(("steps", "keep", "stride"), [(1, 1, 1), (10_000, 0, 3)])
def test_the_shortest_noise_and_long_noise_are_drawn(cpu, steps, keep, stride):
    outcome = launch(cpu, **example("fgn", steps, 3, keep=keep))
    expected = np.vstack([outcome.result["paths"], outcome.result["mean"]])[:, ::stride]
    np.testing.assert_array_equal(curves(*panels(outcome.folder / "result.h5", "paths")), expected)
