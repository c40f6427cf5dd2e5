"""Softening by type and by the spline, block steps for the tree, and the snapshots that ask for them."""

import numpy as np
import pytest
from gravity import cloud, energy_error, errors, softened_sum
from harness import assert_same_bits, write
from interrupted import assert_same_bits_for_any_split_and_restart
from test_gadget_input import snapshot

LENGTHS = np.array([0, 0.1, 0.02, 0.05])


def mixture(count, tracers=0.1):
    return cloud(count, tracers=tracers) | {"type": np.random.default_rng(2).integers(0, 4, count)}


@pytest.mark.parametrize("kernel", ["plummer", "spline"])
@pytest.mark.parametrize(
    ("settings", "median", "worst"),
    [
        ({}, 1e-13, 1e-10),
        ({"precision": "f32"}, 2e-6, 1e-4),
        ({"integrator": "hermite"}, 1e-13, 1e-10),
        pytest.param({"method": "tree"}, 1e-3, 1e-2, marks=pytest.mark.sanitize),
        ({"method": "tree", "theta": 0.2, "precision": "f32"}, 3e-5, 1e-3),
    ],
)
def test_a_pair_takes_the_larger(device, tmp_path, kernel, settings, median, worst):
    job = mixture(1500)
    result = device(
        write(tmp_path / "in.h5", **job, softening=LENGTHS), softening_kernel=kernel, **settings
    ).result
    force, potential = softened_sum(job["position"], job["mass"], LENGTHS[job["type"]], kernel)
    wrong = errors(result["acceleration"], force)
    assert np.median(wrong) < median
    assert np.percentile(wrong, 99 if "method" in settings else 100) < worst
    np.testing.assert_allclose(result["potential"], potential, rtol=2 * median)


def test_the_spline_is_plummers_at_its_centre_and_newtons_beyond(device, tmp_path):
    job = {"workload": "nbody", "position": [[0, 0, 0], [0, 0, 0], [2.8, 0, 0]], "mass": [1, 0, 0]}
    result = device(write(tmp_path / "in.h5", **job), softening=1, softening_kernel="spline").result
    assert result["potential"][1:] == pytest.approx([-1, -1 / 2.8], rel=1e-11)
    assert result["acceleration"][1:, 0] == pytest.approx([0, -1 / 2.8**2], rel=1e-13)


@pytest.mark.parametrize("kernel", ["plummer", "spline"])
def test_integrators_agree_on_softened_orbits(device, tmp_path, kernel):
    path = write(
        tmp_path / "in.h5",
        **mixture(12, 0.3),
        softening=10 * LENGTHS + 0.1,
        softening_kernel=kernel,
        t_end=1.0,
    )
    wanted = device(path, integrator="ias15").result["position"]
    for settings in (
        {"integrator": "hermite", "dt": 0.1, "eta": 1e-3},
        {"integrator": "leapfrog", "dt": 0.005},
    ):
        np.testing.assert_allclose(
            device(path, "--overwrite", **settings).result["position"], wanted, rtol=0, atol=2e-5
        )


def test_a_type_with_no_length_is_refused(cpu, tmp_path):
    cpu(write(tmp_path / "in.h5", **mixture(50)), softening="0.1,0.2").assert_error("types 0 to 1", "type 3")


def test_block_steps_follow_their_rule(device):
    job = {"workload": "nbody", "generate": "hernquist", "count": 3000, "softening": 0.01}
    result = device(**job, integrator="block_leapfrog", dt=0.25, t_end=1, series_every=1).result
    assert (result["@method"], result["@eta"]) == ("tree", 0.025)
    wanted = np.sqrt(2 * 0.025 * 0.01 / np.linalg.norm(result["acceleration"], axis=1))
    np.testing.assert_array_equal(result["step_size"], np.minimum(2 ** np.floor(np.log2(wanted)), 0.25))
    assert len(set(result["step_size"])) > 4
    assert energy_error(result) < 1e-3


@pytest.mark.sanitize
def test_block_steps_are_those_of_a_plain_loop(device, tmp_path):
    job, lengths = mixture(300), LENGTHS + 0.01
    x, v, m, own = job["position"].copy(), job["velocity"].copy(), job["mass"], lengths[job["type"]]
    step, active, time = np.zeros(300), np.full(300, True), 0.0
    while True:
        a = softened_sum(x, m, own, "plummer")[0]
        v[active] += (a * step[:, None] / 2)[active]
        if time == 0.25:
            break
        longest = max(2.0**-level for level in range(2, 20) if time % 2.0**-level == 0)
        step[active] = np.minimum(
            2 ** np.floor(np.log2(0.05 * own / np.linalg.norm(a, axis=1)) / 2), longest
        )[active]
        v[active] += (a * step[:, None] / 2)[active]
        x += v * step.min()
        time += step.min()
        active = time % step == 0
    path = write(tmp_path / "in.h5", **job, softening=lengths, integrator="block_leapfrog", dt=0.25, steps=1)
    result = device(path, method="direct").result
    np.testing.assert_allclose([result["position"], result["velocity"]], [x, v], rtol=0, atol=1e-12)


@pytest.mark.parametrize(("kernel", "precision"), [("plummer", "f32"), ("spline", "f64")])
def test_the_same_bits_for_any_split_and_restart(device, twin, tmp_path, kernel, precision):
    job = mixture(3000) | {"softening": LENGTHS + 0.002, "softening_kernel": kernel, "external_nfw": [1, 1]}
    stepping = {"integrator": "block_leapfrog", "dt": 0.0625, "steps": 3, "snapshot_every": 1}
    path = write(tmp_path / "in.h5", **job, **stepping, precision=precision)
    assert len(set(assert_same_bits_for_any_split_and_restart(device, path, twin)["step_size"])) > 2


STEPS = {"ErrTolIntAccuracy": 0.012, "MaxSizeTimestep": 0.05, "GravityConstantInternal": 1.0}
SWIFT = "Maximal physical {} softening length (Plummer equivalent) [internal units]"
CODES = {
    "GADGET-4": {
        "SofteningClassOfPartType1": 0,
        "SofteningClassOfPartType3": 2,
        "SofteningComovingClass0": 0.2,
        "SofteningComovingClass2": 0.05,
    },
    "AREPO": {
        "SofteningTypeOfPartType1": 1,
        "SofteningTypeOfPartType3": 0,
        "SofteningComovingType1": 0.2,
        "SofteningComovingType0": 0.05,
    },
    "GADGET-3": {"SofteningHalo": 0.2, "SofteningBulge": 0.05},
    "SWIFT": {SWIFT.format("DM"): [0.2], SWIFT.format("baryon"): [0.05]},
}


@pytest.mark.parametrize("code", CODES)
def test_a_snapshot_and_an_end_are_a_whole_job(cpu, tmp_path, code):
    job = cloud(80) | {"type": np.repeat([1, 3], 40)}
    names = {"Coordinates": "position", "Velocities": "velocity", "Masses": "mass"}
    types = {
        kind: {theirs: job[ours][job["type"] == kind] for theirs, ours in names.items()} for kind in (1, 3)
    }
    groups = {"Parameters": STEPS, "GravityScheme" if code == "SWIFT" else "Parameters/": CODES[code]}
    path = snapshot(tmp_path / "snapshot_000.hdf5", types, groups)
    stated = {"softening": [0.2, 0.2, 0.05, 0.05], "softening_kernel": "spline", "eta": 0.012, "dt": 0.05}
    spelt_out = write(tmp_path / "in.h5", **job, **stated, integrator="block_leapfrog", method="tree")
    assert_same_bits(
        cpu(path, t_end=0.2).result, cpu(spelt_out, t_end=0.2).result, ignore=("run@", "@_stated")
    )
    if code == "GADGET-4":
        assert cpu(path, "--save-input", "saved.h5").code == 0
        assert cpu("saved.h5", t_end=0.1).result["@integrator"] == "block_leapfrog"
        own = cpu(path, "-o", "own", t_end=0.2, softening=0.1, dt=0.1, method="direct").result
        assert [own[f"@{name}"] for name in ("softening_kernel", "dt", "method")] == [
            "plummer",
            0.1,
            "direct",
        ]
