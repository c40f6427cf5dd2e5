"""Close pairs and small groups within Hermite's scheme."""

import numpy as np
import pytest
from gravity import cloud, energy_error, integrate, orbits, with_binaries
from harness import public, write
from interrupted import assert_same_bits_for_any_split_and_restart

HERMITE = {"workload": "nbody", "integrator": "hermite"}


def pair(a, e, mass=(0.75, 0.25)):
    x, v = orbits(sum(mass), np.array([a]), e)
    arms = np.array([[-mass[1]], [mass[0]]]) / sum(mass)
    return HERMITE | {"mass": np.array(mass), "position": arms * x, "velocity": arms * v}


def joined(job, mass, position, velocity):
    rows = {"mass": mass, "position": position, "velocity": velocity}
    return job | {name: np.concatenate([job[name], values]) for name, values in rows.items()}


def test_hard_binaries_cost_few_block_steps(device, tmp_path):
    table = np.loadtxt(public("nbabel_input128"))
    stars = {"workload": "nbody", "mass": table[:, 1], "position": table[:, 2:5], "velocity": table[:, 5:]}
    path = write(
        tmp_path / "in.h5", **with_binaries(stars, 12, 1e-4, 0.7), dt=0.125, t_end=1.0, series_every=1
    )
    result = device(path).result
    assert energy_error(result) < 1e-6
    assert result["run@block_steps"] < 11810
    assert result["binaries/id"][:12].tolist() == [[k, 128 + k] for k in range(12)]
    np.testing.assert_allclose(result["binaries/a"][:12], 1e-4, rtol=1e-4)
    np.testing.assert_allclose(result["binaries/e"][:12], 0.7, rtol=0.05)


@pytest.mark.parametrize(("e", "integrator"), [(0.7, "hermite"), (0.999, "hermite"), (0.7, "auto")])
def test_an_isolated_binary_keeps_its_orbit(cpu, tmp_path, e, integrator):
    job = pair(1, e) | {"integrator": integrator}
    result = cpu(write(tmp_path / "in.h5", **job), dt=400 * np.pi / 3, t_end=2e4 * np.pi).result
    assert result["binaries/a"] == pytest.approx(1, abs=1e-9)
    np.testing.assert_allclose(result["position"], job["position"], rtol=0, atol=1e-5)


@pytest.mark.sanitize
@pytest.mark.parametrize("backwards", [False, True])
def test_a_flyby_changes_a_binary_and_feels_it(device, tmp_path, backwards):
    """The star passes at 25 separations and the tracer at 14, so both are perturbers, and not members."""
    job = joined(pair(0.1, 0.5), [0.5, 0], [[3.5, 0, 0], [0, 0, 2]], [[0, 5, 0], [5, 0, 0]])
    end = -2 if backwards else 2
    job["position"], job["velocity"] = integrate(job, -end / 2)
    result = device(write(tmp_path / "in.h5", **job), dt=1, t_end=end, backwards=backwards).result
    np.testing.assert_allclose(result["position"], integrate(job, end)[0], rtol=0, atol=2e-5)
    assert result["run@block_steps"] < 500


def test_a_slowed_binary_keeps_its_secular_change(cpu, tmp_path):
    """Kozai and Lidov's cycle has begun after 2,000 orbits."""
    job = joined(pair(1e-3, 0.5), [30], [[1.0, 0, 0]], [[0, 31**0.5, 0]])
    path = write(tmp_path / "in.h5", **job, dt=0.4, steps=1)
    wanted, found = (
        cpu(path, "-o", name, integrator=name).result["binaries/e"] - 0.5 for name in ("ias15", "hermite")
    )
    assert found == pytest.approx(wanted, rel=0.01)
    assert abs(wanted) > 1e-5


@pytest.mark.parametrize("seed", range(4))
def test_binaries_that_scatter_each_other_keep_the_energy(cpu, tmp_path, seed):
    """Two binaries and a star fall together in a field, where groups form, grow and break up."""
    random = np.random.default_rng(seed)
    job = cloud(60, seed)
    job["position"][:3] = 2e-3 * random.normal(size=(3, 3))
    job["velocity"][:3] = random.normal(size=(3, 3))
    path = write(
        tmp_path / "in.h5", **with_binaries(job, 2, 3e-4, 0.5, seed), dt=0.0625, steps=4, series_every=1
    )
    result = cpu(path).result
    assert energy_error(result) < 1e-5
    assert abs(np.diff(result["series/momentum"], axis=0)).max() < 1e-6


def test_a_tracer_round_a_binary_leaves_it_regular(cpu, tmp_path):
    x, v = orbits(1, np.array([6.0]), 0)
    job = joined(
        joined(
            HERMITE | {"mass": [0], "position": x, "velocity": v},
            *(pair(1, 0.3)[name] for name in ("mass", "position", "velocity")),
        ),
        np.full(8, 1e-3),
        1e3 * cloud(8)["position"],
        np.zeros((8, 3)),
    )
    path = write(tmp_path / "in.h5", **job, dt=64, t_end=256)
    result, wanted = (cpu(path, "-o", name, integrator=name).result for name in ("hermite", "ias15"))
    assert (result["mass"][0], energy_error(result)) == (0, pytest.approx(0, abs=1e-10))
    np.testing.assert_allclose(result["position"], wanted["position"], rtol=0, atol=1e-5)


def test_a_pair_whose_steps_would_be_below_the_floor(cpu, tmp_path):
    result = cpu(
        write(tmp_path / "in.h5", **with_binaries(cloud(40), 1, 1e-9, 0.5), dt=0.125, steps=2)
    ).result
    assert result["binaries/a"][0] == pytest.approx(1e-9, rel=1e-5)


def test_point_masses_pass_through_a_collision(cpu, tmp_path):
    job = HERMITE | {"position": [[0, 0, 0], [1, 0, 0]], "mass": [1, 1]}
    result = cpu(write(tmp_path / "in.h5", **job), dt=np.pi / 6, steps=3).result
    np.testing.assert_allclose(result["position"], job["position"], rtol=0, atol=1e-12)


def test_the_same_bits_for_any_split_and_restart(device, twin, tmp_path):
    job = with_binaries(cloud(90), 20, 1e-3, 0.6) | {"external_plummer": [1, 2]}
    job["mass"][30:40] = 0
    path = write(tmp_path / "in.h5", **job, dt=0.125, steps=3, snapshot_every=1, series_every=1)
    assert len(assert_same_bits_for_any_split_and_restart(device, path, twin)["binaries/a"]) >= 20
