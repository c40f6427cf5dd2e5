"""Under mpirun: each rank gives and gets its own rows, with the bits of one rank."""

import sys

import numpy as np
import pytest
import simgpu
from mpi4py import MPI
from numpy.testing import assert_allclose, assert_array_equal

comm = MPI.COMM_WORLD
simgpu.configure(balance=sys.argv[1], exchange=sys.argv[2])
rng = np.random.default_rng(0)
x, v = rng.normal(size=(2, 90, 3))
m = rng.uniform(size=90) / 90
own = [slice(0, 70), slice(70, 70), slice(70, 90)][comm.rank]

for method in "direct", "tree":
    law = {"softening": 0.1, "method": method}
    for mine, whole in zip(
        simgpu.gravity(x[own], m[own], comm=comm, **law), simgpu.gravity(x, m, **law), strict=True
    ):
        assert_array_equal(mine, whole[own])
    ours = simgpu.Simulation("nbody", comm=comm, position=x[own], mass=m[own], dt=0.01, **law)
    alone = simgpu.Simulation("nbody", position=x, mass=m, dt=0.01, **law)
    for sim, kick in (ours, v[own]), (alone, v):
        sim.advance(3)
        sim["velocity"] = kick
        sim.advance(3)
    assert_array_equal(ours["position"], alone["position"][own])
    assert_array_equal(ours.series["energy"], alone.series["energy"])

# Enough bodies for every rank to have some, which then move between them.
law = {"generate": "plummer", "count": 1500, "softening": 0.1, "dt": 0.02, "method": "tree"}
spread, single = simgpu.Simulation("nbody", comm=comm, **law), simgpu.Simulation("nbody", **law)
for sim in spread, single:
    for name in "velocity", "mass":
        sim.advance(2)
        sim[name] *= 1.01
    sim.advance(2)
for name in "position", "potential", "id":
    assert_array_equal(np.concatenate(comm.allgather(spread[name])), single[name])

uneven = [slice(0, 3), slice(3, 1400), slice(1400, 1500)][comm.rank]
many, law = single["position"], {"softening": 0.1, "method": "tree"}
forces = simgpu.gravity(
    many[uneven].astype(np.float32) if comm.rank == 0 else many[uneven], 1, comm=comm, **law
)
many[:3] = many[:3].astype(np.float32)
assert_array_equal(forces.potential, simgpu.gravity(many, 1, **law).potential[uneven])

ours.save("run.h5")
assert_array_equal(
    np.concatenate(comm.allgather(simgpu.Simulation.load("run.h5", comm=comm)["position"])), alone["position"]
)
if comm.rank == 1:
    assert "ranks 3" in repr(ours) and "step" in ours._repr_html_()

job = {"model": "predator_prey", "count": 400, "box": 15, "steps": 4}
assert_array_equal(
    np.concatenate(comm.allgather(simgpu.run("agents", comm=comm, **job)["id"])),
    simgpu.run("agents", **job)["id"],
)
job = {"hurst": 0.3, "steps": 8, "count": 11}
for drawn in simgpu.paths(comm=comm, **job), simgpu.run("paths", comm=comm, **job)["paths"]:
    assert_array_equal(np.concatenate(comm.allgather(drawn)), simgpu.paths(**job))
screen, image = simgpu.project(x[own], comm=comm, yaw=30)
assert_array_equal(screen, simgpu.project(x, yaw=30).screen[own])
assert_array_equal(image, simgpu.project(x, yaw=30).image)
assert_allclose(simgpu.run("fft", comm=comm, field=x[own])["transform"], np.fft.fftn(x)[own], atol=1e-12)
wanted = simgpu.RBFInterpolator(x, m)(v)
assert_allclose(simgpu.RBFInterpolator(x[own], m[own], comm=comm)(v[own]), wanted[own], atol=1e-10)
for method in ({"solver": "iterative", "product": "fast"}, {"neighbors": 20}):
    split = simgpu.RBFInterpolator(x[own], m[own], smoothing="auto", comm=comm, **method)
    assert_array_equal(split(v[own]), simgpu.RBFInterpolator(x, m, smoothing="auto", **method)(v)[own])
theirs = slice(30 * comm.rank, 30 * comm.rank + 30)
assert_allclose(
    simgpu.run("rbf", comm=comm, points=x[own], values=m[own], queries=v[theirs])["estimate"],
    wanted[theirs],
    atol=1e-10,
)

half = comm.Split(comm.rank // 2)
assert len(simgpu.paths(comm=half, **job)) == [5, 6, 11][comm.rank]
half.Free()

last, other = comm.rank == 2, simgpu.Simulation.load("run.h5", comm=comm)
for mistake in (
    lambda: simgpu.gravity(x[own, : 2 if last else 3], 1, comm=comm),
    lambda: simgpu.gravity(x[own], 1, G=1 + last, comm=comm),
    lambda: simgpu.run("fft", comm=comm, field=x[own, : 2 if last else 3]),
    lambda: simgpu.run("fft", comm=comm, field=None if last else x),
    lambda: ours.__setitem__("velocity", v if last else v[own]),
    lambda: (ours if last else other).advance(),
    lambda: simgpu.RBFInterpolator(x[own], m[own], epsilon=1 + last, comm=comm),
    lambda: simgpu.RBFInterpolator(x[own], m[own], epsilon=10 ** (400 * last), comm=comm),
    lambda: simgpu.paths(comm=comm, seed=last, **job),
    lambda: ours.keys() if last else ours.advance(),
):
    with pytest.raises((ValueError, OverflowError)):
        mistake()
other.advance()
assert (ours.step, other.step) == (6, 7)
ours.advance()
print("done")
