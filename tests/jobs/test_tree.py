"""Gravity by the tree, against the direct sum."""

import re

import numpy as np
import pytest
from gravity import assert_last_row_describes, cloud, direct_sum, errors, in_si_units, sampled_sum
from harness import assert_same_bits, case, write
from interrupted import AT_ONCE, assert_stopped

TREE = {"workload": "nbody", "method": "tree"}
STEPPING = {"method": "tree", "softening": 0.05, "dt": 0.01}
RESUME = ("-o", "out", "--resume")


def force_errors(result, rows):
    return errors(result["acceleration"][rows], sampled_sum(result, rows)[0])


def assert_accurate(result, samples=300):
    """Returns the median force error."""
    rows = np.random.default_rng(0).permutation(len(result["mass"]))[:samples]
    acceleration, potential = sampled_sum(result, rows)
    median, tail = np.percentile(errors(result["acceleration"][rows], acceleration), [50, 99])
    assert median < 1e-3
    assert tail < 1e-2
    np.testing.assert_allclose(result["potential"][rows], potential, rtol=2e-3)
    return median


@pytest.mark.parametrize("precision", ["f64", "f32"])
@pytest.mark.parametrize("model", ["plummer", "hernquist", "collision"])
def test_forces_and_their_reported_error(device, model, precision):
    outcome = device(**TREE, generate=model, count=10_000, precision=precision)
    median = assert_accurate(outcome.result, samples=1000)
    ((told, tail),) = re.findall(r"Force error .* median (\S+), 99th percentile (\S+)\.\n", outcome.err)
    assert median / 1.5 < float(told) < median * 1.5
    assert float(told) < float(tail) < 1e-2
    assert_last_row_describes(outcome.result)


def test_it_tends_to_the_direct_sum(device, tmp_path):
    path = write(tmp_path / "in.h5", **cloud(4000, tracers=0.2), method="tree")
    results = (device(path, theta=theta).result for theta in (0.8, 0.2, 0))
    wide, narrow, none = (force_errors(result, range(200)) for result in results)
    assert np.median(narrow) < np.median(wide) / 4**2.5  # of third order; monopoles give second
    assert none.max() < 1e-12


@pytest.mark.sanitize
def test_steps_with_every_cell_open_match_a_plain_leapfrog(device, tmp_path):
    job = cloud(301, tracers=0.4)
    result = device(write(tmp_path / "in.h5", **job, **STEPPING), G=2, theta=0, steps=2).result
    x, v, m = job["position"], job["velocity"], job["mass"]
    a, potential = direct_sum(x, m, 0.05, 2)
    for _ in range(2):
        v = v + 0.005 * a
        x = x + 0.01 * v
        a, potential = direct_sum(x, m, 0.05, 2)
        v = v + 0.005 * a
    for name, expected in {"position": x, "velocity": v, "acceleration": a, "potential": potential}.items():
        assert abs(result[name] - expected).max() < 1e-13, name
    assert result["run@rate_unit"] == "bodies/s"
    assert_last_row_describes(result)


@pytest.mark.parametrize("count", [1, 2, 3])
def test_very_few_bodies(device, tmp_path, count):
    job = cloud(count)
    result = device(write(tmp_path / "in.h5", **job, method="tree"), ranks=3 if count == 2 else 1).result
    acceleration, potential = direct_sum(job["position"], job["mass"])
    assert abs(result["acceleration"] - acceleration).max() < 1e-14
    assert abs(result["potential"] - potential).max() < 1e-14


def test_a_thousand_at_one_place(device, tmp_path):
    path = write(tmp_path / "in.h5", **TREE, position=np.full((1000, 3), 0.3), mass=1e-3)
    result = device(path, softening=0.1).result
    assert abs(result["acceleration"]).max() < 1e-12
    np.testing.assert_allclose(result["potential"], -9.99, rtol=1e-12)


def test_f32_holds_a_tiny_softening(device, tmp_path):
    job = cloud(100)
    job["position"][50] = job["position"][7]
    result = device(write(tmp_path / "in.h5", **job, method="tree"), softening=1e-12, precision="f32").result
    assert force_errors(result, [7, 50]).max() < 1e-2


def test_two_at_one_place_without_softening(device, tmp_path):
    job = cloud(500)
    job["position"][400] = job["position"][7]
    path = write(tmp_path / "in.h5", **job, method="tree")
    for ranks in (1, 3):
        device(path, ranks=ranks).assert_error("bodies 7 and 400", "same place")


def test_all_on_a_line(device, tmp_path):
    """Pulls from the two sides cancel, so an error is measured against the sum of their sizes."""
    job = cloud(1000)
    job["position"][:, 1:] = 0
    result = device(write(tmp_path / "in.h5", **job, method="tree")).result
    apart = job["position"][:, :1] - job["position"][:, 0] + np.diag(np.full(1000, np.inf))
    pulls = -job["mass"] * np.sign(apart) / apart**2
    misses = abs(result["acceleration"][:, 0] - pulls.sum(1)) / abs(pulls).sum(1)
    assert np.median(misses) < 1e-3
    assert np.percentile(misses, 99) < 1e-2
    assert misses.max() < 5e-2
    assert abs(result["acceleration"][:, 1:]).max() < 1e-9


@pytest.mark.parametrize("precision", ["f64", "f32"])
def test_one_body_far_away(device, tmp_path, precision):
    job = cloud(3000)
    job["position"][0] = [6e11, -8e11, 0]
    result = device(write(tmp_path / "in.h5", **job, method="tree", precision=precision)).result
    assert assert_accurate(result) > 1e-6  # the others still make a tree
    assert force_errors(result, [0]) < 1e-5


@pytest.mark.sanitize
def test_a_layout_with_the_most_cells(device, tmp_path):
    """In each of 512 cubes, every level splits one body off a knot of 25."""
    knot = np.array(list(np.ndindex(2, 2, 2)))[np.arange(25) % 8] + 0.5
    chain = np.vstack([knot, [[2**level + 0.5, 0.5, 0.5] for level in range(1, 18)]])
    grid = (np.array(list(np.ndindex(8, 8, 8)))[:, None] * 2**18 + chain).reshape(-1, 3) / 2**20 - 1
    position = 32 * grid / (1 - abs(grid).max(1, keepdims=True))
    # These rows choose the frame: its origin is 0, and its unit 1.
    rows = np.arange(31) * (len(position) + 31) // 31
    position = np.insert(position, rows - np.arange(31), np.sign(np.arange(31) - 15)[:, None], axis=0)
    result = device(write(tmp_path / "in.h5", **TREE, position=position, mass=1), softening=1).result
    rows = range(0, len(position), 97)
    np.testing.assert_allclose(result["potential"][rows], sampled_sum(result, rows)[1], rtol=1e-2)


def test_bodies_and_tracers_in_si_units_in_f32(device, tmp_path):
    job, length, _ = in_si_units(cloud(3000, tracers=0.5) | STEPPING)
    job["position"] += 1e5 * length
    assert_accurate(device(write(tmp_path / "in.h5", **job), steps=1, precision="f32").result)


@pytest.mark.parametrize("precision", ["f64", "f32"])
def test_the_same_bits_for_any_split_and_restart(device, tmp_path, precision):
    job = cloud(3001, tracers=0.2) | STEPPING | {"steps": 4, "snapshot_every": 2, "series_every": 2}
    path = write(tmp_path / "in.h5", **job, precision=precision)
    whole = device(path, "--threads", 2)
    if precision == "f32":
        rest = device(whole.folder / "snapshot_0001.h5", ranks=3)
        assert not rest.lines("warning")
        assert_same_bits(rest.result, whole.result, ignore=("run@", "series"))
    else:
        assert_stopped(device(path, *RESUME, *AT_ONCE), tmp_path / "out")
        assert_same_bits(device(path, *RESUME, ranks=2).result, whole.result)


@pytest.mark.gpu
def test_the_same_bits_over_nccl_and_nearly_beside_a_cpu(launcher, tmp_path):
    path = write(tmp_path / "in.h5", **cloud(50_001, tracers=0.2), **STEPPING, steps=3)
    alone = launcher("gpu")(path).result
    for kind, ranks in (("nccl", 2), ("nccl", 4), ("gpu", 2), ("gpu", 4)):
        assert_same_bits(launcher(kind)(path, ranks=ranks).result, alone)
    mixed = launcher("auto-gpu")(path, "--balance", "even", ranks=2).result
    assert mixed["run@backends"] == "cuda,cpu"
    assert_accurate(mixed)


def test_frames_types_and_shares_that_follow_speed_leave_no_trace(cpu):
    job = {"generate": "collision", "count": 20_000, "steps": 4, "frame_every": 2, "frame_width": 64}
    alone, split = cpu(**TREE | STEPPING, **job), cpu("--balance", "auto", **TREE | STEPPING, **job, ranks=3)
    assert split.result["run@working_ranks"] > 1
    assert_same_bits(split.result, alone.result)
    assert len({(side.folder / "frame_0001.png").read_bytes() for side in (alone, split)}) == 1


def test_a_rank_holds_and_sends_only_about_its_share(cpu):
    job = TREE | STEPPING | {"generate": "plummer", "precision": "f32", "theta": 0.8, "dt": 1e-4}
    alone = cpu(**job, count=100_000).result["run@memory_peak"]
    first, later = (cpu(**job, count=400_000, steps=steps, ranks=4).result for steps in (1, 2))
    assert alone < 180 * 100_000
    assert later["run@memory_peak"] < 1.5 * alone
    assert later["run@bytes_sent"] - first["run@bytes_sent"] < 24 * 100_000


@pytest.mark.sanitize
def test_opening_every_cell_fetches_them_all(run, tmp_path):
    path = write(tmp_path / "in.h5", **cloud(1500), method="tree")
    alone = run(path, theta=0.05).result
    assert_same_bits(run(path, theta=0.05, ranks=3).result, alone)
    assert force_errors(alone, range(100)).max() < 1e-5


def test_local_expansions_keep_the_tail_of_the_errors_short(device):
    for theta, most in ((0.55, 5e-4), (0.25, 4e-5)):
        result = device(**TREE, generate="plummer", count=40_000, theta=theta).result
        median, tail = np.percentile(force_errors(result, range(500)), [50, 99])
        assert median < most
        assert tail < 10 * median


def test_a_star_feels_its_light_ring_to_the_order_of_theta(device, tmp_path):
    """Its own mass dwarfs every pull on it, and its pull all others."""
    angle, radius, height = np.random.default_rng(0).uniform([0, 2, -0.1], [1.5, 3.5, 0.1], (4000, 3)).T
    position, mass = np.c_[radius * np.cos(angle), radius * np.sin(angle), height], np.full(4000, 1e-12)
    position[0], mass[0] = 0, 1
    path = write(tmp_path / "in.h5", **TREE, position=position, mass=mass)
    usual = force_errors(device(path).result, range(300))
    assert usual[0] < 1e-3
    assert usual[1:].max() < 1e-8  # the star's pull has no error
    assert force_errors(device(path, theta=0.1).result, [0]) < 3e-6


def test_two_far_clumps_both_make_a_tree(cpu, tmp_path):
    """A clump whose keys were all alike would be summed exactly."""
    job = cloud(20_000)
    job["position"][11_000:, 0] += 1e4
    result = cpu(write(tmp_path / "in.h5", **job, method="tree")).result
    near, far = (np.median(force_errors(result, range(first, first + 100))) for first in (0, 19_900))
    assert near / 3 < far < 3 * near < 3e-3


def test_ranks_of_mixed_kinds(launcher, cpu, tmp_path):
    path = write(tmp_path / "in.h5", **cloud(2001, tracers=0.2), **STEPPING, steps=3)
    mixed = launcher("auto-standin")(path, "--balance", "even", ranks=2).result
    assert mixed["run@backends"] == "standin,cpu"
    assert_same_bits(mixed, cpu(path).result)


@pytest.mark.parametrize(("kind", "count"), [("cpu", 3000), case("gpu", 100_000)])
def test_a_collision_keeps_its_energy(launcher, kind, count):
    job = {"generate": "collision", "count": count, "softening": 0.04, "dt": 0.0125, "t_end": 12}
    energy = launcher(kind)(**TREE, **job, precision="f32").result["series/energy"]
    assert abs(energy / energy[0] - 1).max() < 1e-3


def test_only_a_large_direct_job_gets_the_hint(cpu):
    job = {"workload": "nbody", "generate": "sphere", "dt": 0.01, "steps": 1}
    assert cpu("--check", **job, count=200_000).err.count("Hint: method=tree") == 1
    small = cpu("--check", **job, count=10_000)
    assert small.code == 0
    assert "Hint" not in small.err


def test_the_tree_does_not_go_with_hermite(cpu):
    cpu(**TREE, generate="sphere", count=9, integrator="hermite").assert_error("method=tree", "leapfrog")
