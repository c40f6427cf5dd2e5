"""Hermite's scheme with block steps, and the series that describe a cluster."""

import numpy as np
import pytest
from gravity import assert_last_row_describes, cloud, direct_sum, energy_error, errors, in_si_units, jerks
from harness import ROOT, assert_same_bits, public, read, write
from interrupted import ALWAYS, assert_same_bits_for_any_split_and_restart

HERMITE = {"workload": "nbody", "integrator": "hermite"}
UNAIDED = {"regularise": "false"}
STEPPING = {"integrator": "hermite", "softening": 0.01, "dt": 0.125}
RESUME = ("-o", "out", "--resume")


def in_plane(x, y):
    return np.column_stack([x, y, np.zeros(len(x))])


def binary(eccentricity):
    """At apocentre, with a semi-major axis of 1 and a period of 2π."""
    apart, speed = 1 + eccentricity, np.sqrt((1 - eccentricity) / (1 + eccentricity))
    arms = np.array([0.25, -0.75])
    position, velocity = in_plane(arms * apart, [0, 0]), in_plane([0, 0], arms * speed)
    return {
        **HERMITE,
        "position": position,
        "velocity": velocity,
        "mass": [0.75, 0.25],
        "dt": np.pi / 2,
    } | UNAIDED


def semi_major_axis(state):
    apart, speed = (np.linalg.norm(state[name][0] - state[name][1]) for name in ("position", "velocity"))
    return 1 / (2 / apart - speed**2)


def runge_kutta(job, softening, end, steps):
    def slope(state):
        return np.array([state[1], direct_sum(state[0], job["mass"], softening)[0]])

    state, h = np.array([job["position"], job["velocity"]]), end / steps
    for _ in range(steps):
        first = slope(state)
        second = slope(state + h / 2 * first)
        third = slope(state + h / 2 * second)
        state = state + h / 6 * (first + 2 * second + 2 * third + slope(state + h * third))
    return state


@pytest.mark.parametrize(("precision", "tolerance"), [("f64", 1e-11), ("f32", 1e-4)])
def test_jerks_of_the_public_collapse(device, tmp_path, precision, tolerance):
    known = read(public("collapse_t0.h5"))
    arrays = {"position": known["particle/pos"], "velocity": known["particle/vel"]}
    path = write(tmp_path / "in.h5", **HERMITE, **arrays, mass=known["particle/mass"].ravel())
    result = device(path, softening=1 / 64, precision=precision).result
    assert errors(result["jerk"], known["particle/jerk"]).max() < tolerance
    assert errors(result["acceleration"], known["particle/acc"]).max() < tolerance / 10
    np.testing.assert_allclose(result["potential"], known["particle/pot"][:, 0], rtol=tolerance / 10)
    assert_last_row_describes(result)


def test_the_error_falls_as_eta_squared(device, tmp_path):
    job = binary(0.7)
    path = write(tmp_path / "in.h5", **job, steps=4)
    coarse, fine = (
        abs(device(path, eta=eta).result["position"] - job["position"]).max() for eta in (4e-3, 2.5e-4)
    )
    assert fine < 1e-7
    assert np.log(coarse / fine) / np.log(16) == pytest.approx(2, abs=0.25)


def test_the_pleiades(device):
    x = [0.3706139144, 3.2372840921, -3.2225590324, 0.6597091456, 0.3425581707, 1.5621721014, -0.7003092922]
    y = [-3.9434375855, -3.2713809740, 5.2250818435, -2.5906124350, 1.1982136934, -0.2429682345, 1.0914492404]
    result = device(ROOT / "inputs" / "pleiades.h5", eta=1e-3, t_end=3).result
    assert abs(result["position"] - in_plane(x, y)).max() < 1e-6


def test_a_thousand_unsoftened_stars_keep_their_energy(device):
    result = device(**HERMITE, bodies=public("nbabel_input1k"), dt=0.125, t_end=10).result
    assert energy_error(result) < 1e-5


def test_an_eccentric_binary_keeps_its_size(device, tmp_path):
    orbits = 100
    result = device(write(tmp_path / "in.h5", **binary(0.99)), eta=3e-4, steps=4 * orbits).result
    assert semi_major_axis(result) == pytest.approx(1, abs=1e-6)


def test_a_tight_binary_far_from_the_origin_in_f32(device, tmp_path):
    job = binary(0.5)
    job["position"] += 1e5
    result = device(write(tmp_path / "in.h5", **job), eta=1e-3, steps=4, precision="f32").result
    assert abs(result["position"] - job["position"]).max() < 1e-4


def test_a_body_that_starts_with_no_acceleration(device):
    path = ROOT / "inputs" / "figure_eight.h5"
    result = device(path, integrator="hermite", eta=1e-3, dt=6.32591398, steps=1, ranks=4, **UNAIDED).result
    assert abs(result["position"] - read(path)["position"]).max() < 1e-6
    assert result["run@block_steps"] < 3000


@pytest.mark.parametrize("precision", ["f64", "f32"])
def test_a_body_whose_pulls_cancel_all_along(device, tmp_path, precision):
    """A sun amid a stable ring feels only rounding errors, which must not set its step."""
    angle, light = 2 * np.pi * np.arange(7) / 7, 1e-4
    speed = np.sqrt(1 + light / 4 * (1 / np.sin(angle[1:] / 2)).sum())
    position = in_plane([0, *np.cos(angle)], [0, *np.sin(angle)])
    velocity = speed * np.cross([0, 0, 1], position)
    path = write(tmp_path / "in.h5", **HERMITE, position=position, velocity=velocity, mass=[1] + 7 * [light])
    result = device(path, dt=np.pi / 2 / speed, steps=4, eta=1e-3, precision=precision).result
    assert abs(result["position"] - position).max() < 1e-4
    assert result["run@block_steps"] < 3000


@pytest.mark.sanitize
@pytest.mark.parametrize(("precision", "tolerance"), [("f64", 1e-12), ("f32", 2e-5)])
def test_bodies_and_tracers_in_si_units(device, tmp_path, precision, tolerance):
    job = cloud(21, tracers=0.4) | {"integrator": "hermite", "softening": 0.2, "dt": 0.125}
    scaled, length, time = in_si_units(job)
    result = device(write(tmp_path / "in.h5", **scaled), steps=2, eta=1e-3, precision=precision).result
    x, v = runge_kutta(job, 0.2, 0.25, 40)
    assert abs(result["position"] / length - x).max() < 1e-7
    assert abs(result["velocity"] / length * time - v).max() < 1e-6
    x, v, law = result["position"], result["velocity"], (scaled["mass"], scaled["softening"], scaled["G"])
    assert errors(result["acceleration"], direct_sum(x, *law)[0]).max() < tolerance
    assert errors(result["jerk"], jerks(x, v, *law)).max() < tolerance
    assert set(result["step_size"]) <= {scaled["dt"] / 2**level for level in range(12)}
    assert_last_row_describes(result)


def test_given_steps_are_rounded_down_and_the_rate_counts_the_active(cpu, tmp_path):
    """With no gravity a step doubles whenever it can: dt / 8 ends at 1, 2, 4 and 8 eighths."""
    job = cloud(5) | {"integrator": "hermite", "G": 0, "step_size": [0.2, 1, 1, 1, 7]}
    result = cpu(write(tmp_path / "in.h5", **job), dt=1, steps=1).result
    np.testing.assert_allclose(result["position"], job["position"] + job["velocity"], atol=1e-15)
    assert list(result["step_size"]) == [1] * 5
    assert result["run@block_steps"] == 4 + 2  # forces are found afresh at both ends
    assert result["run@rate_unit"] == "interactions/s"
    assert np.isnan(result["series/virial_ratio"]).all()


@pytest.mark.parametrize("precision", ["f64", "f32"])
def test_the_same_bits_for_any_split_and_restart(device, tmp_path, precision):
    job = cloud(701, tracers=0.2) | STEPPING | {"steps": 3, "snapshot_every": 1, "series_every": 1}
    path = write(tmp_path / "in.h5", **job, precision=precision)
    assert len(set(assert_same_bits_for_any_split_and_restart(device, path)["step_size"])) > 2


@pytest.mark.gpu
def test_the_same_bits_over_nccl_and_nearly_beside_a_cpu(launcher, tmp_path):
    path = write(tmp_path / "in.h5", **cloud(701, tracers=0.2), **STEPPING, steps=1)
    alone = launcher("gpu")(path).result
    assert_same_bits(launcher("nccl")(path, ranks=3).result, alone)
    mixed = launcher("auto-gpu")(path, "--balance", "even", ranks=2).result
    assert mixed["run@backends"] == "cuda,cpu"
    np.testing.assert_allclose(mixed["position"], alone["position"], rtol=0, atol=1e-10)


def test_ranks_of_mixed_kinds(launcher, cpu, tmp_path):
    path = write(tmp_path / "in.h5", **cloud(301, tracers=0.2), **STEPPING, steps=2)
    mixed = launcher("auto-standin")(path, "--balance", "even", ranks=2).result
    assert mixed["run@backends"] == "standin,cpu"
    assert_same_bits(mixed, cpu(path).result)


def test_a_collision_names_the_pair_and_keeps_the_checkpoint(device, tmp_path):
    """The two fall from rest, and meet at t = π / 4."""
    position = in_plane([0, 50, 1], [0, 0, 0])
    path = write(tmp_path / "in.h5", **HERMITE, position=position, mass=[1, 1e-9, 1], id=[70, 80, 90])
    outcome = device(path, *RESUME, *ALWAYS, dt=0.25, steps=9, series_every=1, ranks=2, **UNAIDED)
    outcome.assert_error("step 4", "bodies 70 and 90", "rows 0 and 2", "dt / 2^40", "softening", code=1)
    assert not (tmp_path / "out" / "result.h5").exists()
    assert read(tmp_path / "out" / "checkpoint.h5")["@step"] == 3
    assert device("out/checkpoint.h5", softening=0.05).result["@step"] == 9


def test_two_at_one_place(device, tmp_path):
    path = write(tmp_path / "in.h5", **HERMITE, position=np.ones((2, 3)), mass=1)
    device(path).assert_error("in.h5", "bodies 0 and 1", "same place")


def test_series_of_a_leapfrog_run_with_equal_masses(cpu):
    """Each part of the mass is reached exactly, by a whole number of bodies."""
    outcome = cpu(workload="nbody", generate="plummer", count=1000, softening=0.05, dt=0.01, steps=2, ranks=2)
    assert_last_row_describes(outcome.result)
    table = np.genfromtxt(outcome.folder / "series.csv", delimiter=",", names=True)
    for name in ("virial_ratio", "lagrangian_radius_10", "lagrangian_radius_50", "lagrangian_radius_90"):
        np.testing.assert_array_equal(table[name], outcome.result[f"series/{name}"])


def test_tracers_alone_coast_and_have_no_radii(cpu, tmp_path):
    job = cloud(9, tracers=1)
    result = cpu(write(tmp_path / "in.h5", **job, **STEPPING, steps=8)).result
    np.testing.assert_allclose(result["position"], job["position"] + job["velocity"], atol=1e-14)
    for name in ("virial_ratio", "lagrangian_radius_10", "lagrangian_radius_50", "lagrangian_radius_90"):
        assert np.isnan(result[f"series/{name}"]).all()
