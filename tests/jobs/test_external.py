"""External potentials, and the centre of a cluster."""

import numpy as np
import pytest
from gravity import assert_last_row_describes, cloud, direct_sum, integrate
from harness import ROOT, public, read, write

MILKY_WAY = {
    "G": 4.30091727e-6,
    "external_hernquist": [5e9, 1],
    "external_disc": [6.8e10, 3, 0.28],
    "external_nfw": [5.4e11, 15.62],
}
TERMS = {
    "external_plummer": [1, 0.5, 0.1, 0],
    "external_hernquist": [2, 0.7],
    "external_nfw": [3, 200, 4, 1.5],
    "external_disc": [2, 1, 0.3],
    "external_logarithmic": [0.8, 0.4, 0.9],
}


def potential(x):
    plane2, z = x[..., 0] ** 2 + x[..., 1] ** 2, x[..., 2]
    r = np.sqrt(plane2 + z**2)
    spheres = (
        1 / np.sqrt(r**2 + 0.25)
        + 0.1 / r
        + 2 / (r + 0.7)
        + (3 * np.log(1 + r / 200) + 4 * np.log(1 + r / 1.5)) / r
    )
    return (
        0.32 * np.log(plane2 + z**2 / 0.81 + 0.16)
        - spheres
        - 2 / np.sqrt(plane2 + (1 + np.sqrt(z**2 + 0.09)) ** 2)
    )


def force(x):
    """By a complex step, which is exact."""
    return -potential(x[:, None] + 1e-30j * np.eye(3)).imag * 1e30


@pytest.mark.parametrize(
    ("settings", "tolerance"),
    [
        ({"integrator": "ias15", "dt": 0.5}, 1e-11),
        ({"integrator": "hermite", "dt": 0.25, "eta": 1e-3}, 1e-6),
        ({"integrator": "leapfrog", "dt": 1e-3}, 1e-4),
        ({"integrator": "leapfrog", "dt": 1e-3, "method": "tree"}, 1e-4),
        ({"integrator": "block_leapfrog", "dt": 0.01, "softening": 1e-7, "eta": 1}, 1e-4),
    ],
)
def test_terms_add_under_every_integrator_and_method(device, tmp_path, settings, tolerance):
    job = cloud(9, tracers=0.4)
    result = device(write(tmp_path / "in.h5", **job, **TERMS), t_end=0.5, **settings).result
    x, m = result["position"], job["mass"]
    own = direct_sum(x, m)
    np.testing.assert_allclose(x, integrate(job, 0.5, force)[0], rtol=0, atol=tolerance)
    np.testing.assert_allclose(result["acceleration"], own[0] + force(x), rtol=1e-11)
    np.testing.assert_allclose(result["potential"], own[1] + potential(x), rtol=1e-11)
    assert result["series/external"][-1] == pytest.approx(m @ potential(x), rel=1e-12)
    assert result["series/potential"][-1] == pytest.approx(m @ own[1] / 2, rel=1e-11)
    assert np.ptp(result["series/energy"]) < tolerance


def test_the_jerk_is_the_forces_change(device, tmp_path):
    job = cloud(20, tracers=1)
    x, v = job["position"], job["velocity"]
    result = device(write(tmp_path / "in.h5", **job, **TERMS), integrator="hermite").result
    np.testing.assert_allclose(
        result["jerk"], (force(x + 1e-5 * v) - force(x - 1e-5 * v)) / 2e-5, rtol=0, atol=1e-7
    )


@pytest.mark.sanitize
def test_an_orbit_in_the_milky_way(device, tmp_path):
    job = {
        "workload": "nbody",
        "position": [[30, 0, 10], [8, 0, 0]],
        "velocity": [[0, 100, 50]] * 2,
        "mass": 0,
    }
    path = write(tmp_path / "in.h5", **job, **MILKY_WAY)
    assert np.sqrt(-8 * device(path).result["acceleration"][1, 0]) == pytest.approx(229.80409, abs=1e-5)
    assert device(path, t_end=2).result["position"][0] == pytest.approx(
        [20.409704, -14.525992, 12.748372], abs=1e-6
    )


@pytest.mark.peers
def test_orbits_are_galpys(cpu, tmp_path):
    from galpy import orbit
    from galpy import potential as theirs

    terms = (
        theirs.PlummerPotential(amp=1, b=0.5)
        + theirs.KeplerPotential(amp=0.1)
        + theirs.HernquistPotential(amp=4, a=0.7)
        + theirs.NFWPotential(amp=3, a=200)
        + theirs.NFWPotential(amp=4, a=1.5)
        + theirs.MiyamotoNagaiPotential(amp=2, a=1, b=0.3)
        + theirs.LogarithmicHaloPotential(amp=0.64, core=0.4, q=0.9)
    )
    job = {"workload": "nbody", "position": [[2, 0, 0.5]], "velocity": [[0.3, 1, 0.6]], "mass": 0}
    path = orbit.Orbit([2, 0.3, 1, 0.5, 0.6, 0])
    path.integrate(np.linspace(0, 20, 2001), terms, method="dop853_c")
    result = cpu(write(tmp_path / "in.h5", **job, **TERMS), t_end=20).result
    assert result["position"][0] == pytest.approx([path.x(20), path.y(20), path.z(20)], abs=1e-7)


def test_a_cluster_is_guarded_on_its_own_scale(cpu):
    """Its energy is a ten-thousandth of its orbit's."""
    path = ROOT / "inputs" / "satellite.h5"
    assert cpu(path, t_end=0.05).result["run@energy_error"] < 1e-3
    assert cpu(path, "-o", "tree", t_end=0.12, method="tree").result["run@energy_error"] < 3e-3
    cpu(path, "-o", "spoilt tree", t_end=0.05, method="tree", softening=1e-5).assert_error(
        "energy_tolerance", code=1
    )
    outcome = cpu(path, "-o", "spoilt", t_end=0.05, softening=1e-5)
    outcome.assert_error("energy_tolerance", code=1)
    assert np.ptp(energy := read(cpu.place / "spoilt" / "checkpoint.h5")["series/energy"]) < 1e-4 * abs(
        energy[0]
    )


def test_a_cluster_of_stars_is_as_accurate_in_its_host(device, tmp_path):
    """128 stars of 0.8 suns within a parsec or so, on the Sun's orbit."""
    table = np.loadtxt(public("nbabel_input128"))
    x, v = 1e-3 * table[:, 2:5] + [8, 0, 0], 0.656 * table[:, 5:] + [0, 229.8, 0]
    path = write(
        tmp_path / "in.h5", workload="nbody", position=x, velocity=v, mass=100 * table[:, 1], **MILKY_WAY
    )
    assert device(path, dt=5e-4, t_end=0.02).result["run@energy_error"] < 1e-4


@pytest.mark.parametrize("mass", [0, 1e-9])
@pytest.mark.parametrize(
    ("term", "depth"),
    [
        ({"external_hernquist": [1, 1]}, lambda x: 1 / (np.linalg.norm(x, axis=1) + 1)),
        ({"external_disc": [1, 1, 0]}, lambda x: 1 / np.hypot(np.hypot(*x.T[:2]), 1 + abs(x[:, 2]))),
    ],
)
def test_orbits_cross_a_cusp_and_a_thin_disc(device, tmp_path, term, depth, mass):
    x = np.outer(np.linspace(0.5, 3, 1 if mass else 200), [0.6, 0, 0.8])
    result = device(
        write(tmp_path / "in.h5", workload="nbody", position=x, mass=mass, **term), t_end=50
    ).result
    energy = (result["velocity"] ** 2).sum(1) / 2 - depth(result["position"])
    np.testing.assert_allclose(energy, -depth(x), rtol=1e-8)


def test_tracers_alone_are_guarded(cpu):
    job = {"workload": "nbody", "position": "1,0,0", "mass": 0, "external_hernquist": "1,1", "t_end": 20}
    cpu(**job, integrator="block_leapfrog", softening=1, dt=1, eta=0.3).assert_error("energy's error", code=1)


@pytest.mark.parametrize(("count", "apart"), [(200, [20, 0, 0]), (2000, [2, -2, 2]), (2000, [0, 1.5, 0])])
def test_the_centre_of_twins_is_in_one_of_them(cpu, tmp_path, count, apart):
    x = cpu(workload="nbody", generate="plummer", count=count).result["position"] + apart
    result = cpu(write(tmp_path / "in.h5", workload="nbody", position=np.r_[x, -x], mass=1)).result
    assert np.linalg.norm(abs(result["series/centre"][0]) - np.abs(apart)) < 0.4


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ({"external_disc": "1,2"}, "M,a,b for each term"),
        ({"external_nfw": "1,0"}, "a = 0"),
        ({"external_logarithmic": "1,1,0"}, "q = 0"),
        ({"external_plummer": "-1,1"}, "0 or more"),
        ({"external_plummer": "1,0"}, "lengths above 0"),
    ],
)
def test_bad_terms_are_refused(cpu, given, words):
    cpu(workload="nbody", position="0,0,0", mass=1, **given).assert_error(words)


def test_an_escaper_leaves_the_radii(device, tmp_path):
    table = np.loadtxt(public("nbabel_input128"))
    job = {"workload": "nbody", "mass": table[:, 1], "position": table[:, 2:5], "velocity": table[:, 5:]}
    before = device(write(tmp_path / "before.h5", **job)).result
    job["position"][-1] = 300, 0, 0
    after = device(write(tmp_path / "after.h5", **job), ranks=3).result
    assert_last_row_describes(after)
    for name in "lagrangian_radius_10", "lagrangian_radius_50", "lagrangian_radius_90":
        assert after[f"series/{name}"] == pytest.approx(before[f"series/{name}"], rel=0.1)


def test_the_centre_core_and_bound_mass_of_a_sphere_with_a_tail(cpu, tmp_path):
    """The density-weighted mean radius of a Plummer sphere is 32 / 15π of its scale, which is 3π / 16."""
    sphere = cpu(workload="nbody", generate="plummer", count=8000).result
    job = {name: sphere[name] for name in ("position", "velocity", "mass")}
    job["position"][:800] *= 100
    job["position"][:800] += [200, 0, 0]
    job["velocity"][:800] += [3, 0, 0]
    job["position"] += [5, -7, 1e4]
    job["velocity"] += [0, 40, 0]
    result = cpu(write(tmp_path / "in.h5", workload="nbody", **job), method="tree").result
    assert result["series/centre"][0] == pytest.approx([5, -7, 1e4], abs=0.08)
    assert result["series/core_radius"] == pytest.approx(0.4, rel=0.1)
    assert result["series/bound_mass"] == pytest.approx(0.9, abs=0.01)
