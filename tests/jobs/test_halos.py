"""Friends-of-friends groups and the matter's spectrum."""

import numpy as np
import pytest
from cosmos import clumps, direct_spectrum, groups, lattice, nearest, universe
from harness import assert_same_bits, machines, plot, read, write


def assert_catalogue(result, box, fewest=32):
    position, mass, halo = result["position"], result["mass"], result["halo"]
    np.testing.assert_array_equal(halo, groups(position, result["halos@linking_distance"], box, fewest))
    np.testing.assert_array_equal(result["halos/count"], np.bincount(halo[halo >= 0]))
    for number in range(0, halo.max() + 1, halo.max() // 20 + 1):
        rows = np.flatnonzero(halo == number)
        centre = position[rows[0]] + np.average(
            nearest(position[rows] - position[rows[0]], box), 0, mass[rows]
        )
        assert result["halos/mass"][number] == pytest.approx(mass[rows].sum(), rel=1e-13)
        assert nearest(result["halos/position"][number] - centre, box) == pytest.approx(0, abs=1e-12)
        assert result["halos/velocity"][number] == pytest.approx(
            np.average(result["velocity"][rows], 0, mass[rows])
        )
    assert not box or ((result["halos/position"] >= 0) & (result["halos/position"] < box)).all()


@machines(cpu=[3, 8], standin=[3], gpu=[3], nccl=[4])
@pytest.mark.parametrize("box", [3, 0])
def test_clumps_on_any_ranks(launcher, tmp_path, kind, ranks, box):
    run, path = launcher(kind), write(tmp_path / "in.h5", **clumps(3000, box=3.0) | {"box": box})
    job = {"linking_length": 0.2, "spectrum_mesh": 20}
    result = run(path, **job, ranks=ranks).result
    volume = box**3 or np.ptp(result["position"], axis=0).prod()
    assert result["halos@linking_distance"] == pytest.approx(0.2 * np.cbrt(volume / 3000))
    assert len(result["halos/count"]) >= 7
    assert_catalogue(result, box)
    assert_same_bits(result, run(path, **job).result)


@machines(cpu=[1, 5], gpu=[1], nccl=[4])
def test_a_thread_through_every_rank_and_face(launcher, tmp_path, kind, ranks):
    random = np.random.default_rng(3)
    thread = np.outer(np.arange(2000) / 2000, [5, 3, 7]) + 0.01
    position = random.permutation(np.vstack([np.delete(thread, 1234, 0), random.random((1000, 3))])) % 1
    path = write(tmp_path / "in.h5", workload="nbody", position=position, mass=1, box=1, softening=0.01)
    result = launcher(kind)(path, linking_length=0.08, min_members=2, ranks=ranks).result
    assert result["halos/count"][0] >= 1999
    assert_catalogue(result, 1, 2)


@pytest.mark.parametrize("seed", range(10))
def test_random_lengths_counts_and_ranks(device, tmp_path, seed):
    random = np.random.default_rng(seed)
    count, box = int(10 ** random.uniform(0.3, 3.2)), seed % 3 and 2.5
    job = clumps(count, seed, 2.5) | {"box": box, "softening": 0.01}
    if seed % 2:
        job["position"] = random.integers(12, size=(count, 3)) * (2.5 / 12)
    fewest = int(random.integers(1, 4))
    settings = {"linking_length": 10 ** random.uniform(-1, 0.5), "min_members": fewest}
    outcome = device(write(tmp_path / "in.h5", **job), **settings, ranks=int(random.integers(1, 5)))
    assert_catalogue(outcome.result, box, fewest)


def test_bodies_that_every_rank_holds_count_once(cpu, tmp_path):
    path = write(tmp_path / "in.h5", **clumps(300) | {"box": 0}, integrator="hermite", dt=1e-5, steps=1)
    job = {"linking_length": 0.3, "min_members": 5, "spectrum_mesh": 8}
    result = cpu(path, **job, ranks=3).result
    assert_catalogue(result, 0, 5)
    assert_same_bits(result, cpu(path, **job).result)


@pytest.mark.parametrize("box", [0, 1])
def test_bodies_at_one_place_can_be_analysed(cpu, tmp_path, box):
    path = write(
        tmp_path / "in.h5", workload="nbody", position=np.tile(lattice(2, 1), (2, 1)), mass=1, box=box
    )
    assert cpu(path, linking_length=0.1, min_members=2).result["halos/count"].tolist() == [2] * 8


def test_no_groups_and_one_group(cpu, tmp_path):
    path = write(tmp_path / "in.h5", workload="nbody", position=lattice(4, 8), mass=1, box=8)
    none, one = (cpu(path, linking_length=length, ranks=2).result for length in (0.999, 1))
    assert none["halos/position"].shape == (0, 3)
    assert (none["halo"] == -1).all()
    assert one["halos/count"].tolist() == [64]


@pytest.mark.parametrize(("precision", "size"), [("f64", 32), ("f32", 32), ("f64", 27)])
def test_the_spectrum_is_that_of_direct_sums(device, tmp_path, precision, size):
    job = clumps(3000, box=40.0)
    result = device(write(tmp_path / "in.h5", **job), spectrum_mesh=size, precision=precision, ranks=2).result
    power, modes = direct_spectrum(job["position"], job["mass"], 40, size // 4)
    np.testing.assert_allclose(result["power"][1 : len(power)], power[1:], rtol=0.01)
    np.testing.assert_array_equal(result["modes"][: len(modes)], modes)
    assert result["shot_noise"] == pytest.approx(40**3 * (job["mass"] ** 2).sum() / job["mass"].sum() ** 2)
    shells = device(
        workload="fft", operation="spectrum", generate="noise", shape=f"{size},{size},{size}", box=40
    )
    for name in "k", "modes":
        np.testing.assert_allclose(result[name], shells.result[name], rtol=1e-15)


def test_snapshots_have_the_analysis_and_it_can_be_drawn(cpu, tmp_path):
    job = universe(16, 30, linking_length=0.2, spectrum_mesh=16, precision="f32", dt=0.2, t_end=1)
    outcome = cpu(**job, snapshot_times=0.8)
    assert_catalogue(read(outcome.folder / "snapshot_0000.h5"), 30)
    again = cpu(outcome.folder / "snapshot_0000.h5", t_end=0.8, linking_length=0.1, min_members=10)
    assert_catalogue(again.result, 30, 10)
    for kind in "spectrum", "halos", "series":
        drawn = plot(outcome.folder, "--kind", kind)
        assert (drawn.returncode, drawn.stderr) == (0, "")
        assert (outcome.folder / f"{kind}.png").exists()
