"""The generators against their analytic models."""

import numpy as np
import pytest
from harness import assert_same_bits
from scipy.stats import kstest

MODELS = ["plummer", "hernquist", "sphere", "collision"]


def generate(cpu, model, count, **more):
    return cpu(workload="nbody", generate=model, count=count, **more).result


def radii(result):
    return np.linalg.norm(result["position"], axis=1)


@pytest.mark.parametrize("model", MODELS)
def test_unit_mass_at_rest_for_any_split(cpu, model):
    result = generate(cpu, model, 2501, seed=5)
    assert result["mass"].sum() == pytest.approx(1, abs=1e-13)
    assert abs(result["series/momentum"]).max() < 1e-15
    assert_same_bits(result, generate(cpu, model, 2501, seed=5, ranks=3))
    assert not np.isin(result["position"], generate(cpu, model, 2501, seed=6)["position"]).any()


@pytest.mark.parametrize(("count", "tolerance"), [(2, 1e-14), (127, 1e-14), (1000, 1e-14), (20000, 2e-4)])
def test_plummer_is_in_standard_units(cpu, count, tolerance):
    result = generate(cpu, "plummer", count)
    assert result["series/kinetic"][0] == pytest.approx(0.25, abs=1e-14)
    assert result["series/energy"][0] == pytest.approx(-0.25, abs=tolerance)


def test_plummer_profile(cpu):
    result, scale = generate(cpu, "plummer", 8000), 3 * np.pi / 16
    assert kstest(radii(result), lambda r: (r / np.hypot(r, scale)) ** 3).pvalue > 1e-3
    share_of_escape = (result["velocity"] ** 2).sum(1) * np.hypot(radii(result), scale) / 2
    assert share_of_escape.mean() == pytest.approx(0.25, rel=0.03)


def test_hernquist_profile_and_equilibrium(cpu):
    result = generate(cpu, "hernquist", 20000)
    assert kstest(radii(result), lambda r: (r / (1 + r) * 1.01) ** 2).pvalue > 1e-3
    assert result["series/kinetic"][0] == pytest.approx(1 / 12, rel=0.04)
    assert result["series/potential"][0] == pytest.approx(-1 / 6, rel=0.06)


def test_sphere_is_uniform_and_cold(cpu):
    result = generate(cpu, "sphere", 8000)
    assert kstest(radii(result), lambda r: r**3).pvalue > 1e-3
    assert not result["velocity"].any()
    assert result["series/potential"][0] == pytest.approx(-0.6, rel=0.01)


def test_collision_is_two_steady_galaxies_on_a_parabola(cpu):
    result = generate(cpu, "collision", 8000, softening=0.02)
    assert set(result["type"]) == {1, 2, 3}
    m, x, v = (result[name].reshape(4000, 2, -1) for name in ("mass", "position", "velocity"))
    centre, drift = ((m * column).sum(0) / m.sum(0) for column in (x, v))
    apart = np.linalg.norm(centre[0] - centre[1])
    assert ((drift[0] - drift[1]) ** 2).sum() == pytest.approx(2 / apart, rel=0.08)
    inner_kinetic = (m * (v - drift) ** 2).sum() / 2
    assert 2 * inner_kinetic / -(result["series/potential"][0] + 0.25 / apart) == pytest.approx(1, abs=0.1)
