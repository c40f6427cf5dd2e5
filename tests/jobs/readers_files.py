"""Small likenesses of the files that the manual takes its reader to have."""

import h5py
import numpy as np
from gravity import cloud
from harness import write
from test_gadget_input import UNITS, particles, snapshot


def table(rows, **style):
    return lambda path: np.savetxt(path, rows, comments="", **style)


def datasets(**arrays):
    def make(path):
        with h5py.File(path, "w") as file:
            file.update(arrays)

    return make


def gravity_job(path):
    write(path, **cloud(50), softening=0.1, dt=0.01, steps=10)


def light_bodies(seed=0):
    return {1: particles(40, seed, Masses=np.full(40, 1e-6))}


def two_pieces(path):
    header = {"NumFilesPerSnapshot": 2, "NumPart_Total": [0, 80], **UNITS}
    for k in range(2):
        snapshot(path.with_name(path.name.replace(".0.", f".{k}.")), light_bodies(k), **header)


def with_its_steps(path):
    stated = {"SofteningComovingClass0": 0.2, "SofteningClassOfPartType1": 0}
    stated |= {"ErrTolIntAccuracy": 0.02, "MaxSizeTimestep": 0.05}
    snapshot(path, light_bodies(), {"Parameters": stated | UNITS})


NOISE = np.random.default_rng(1).uniform(size=(3, 2, 8, 8, 8))
BODIES = np.random.default_rng(1).uniform(size=(20, 7))
MAKERS = {
    "job.h5": gravity_job,
    "stars.h5": gravity_job,
    "data.h5": datasets(x=np.zeros(9), v=np.ones(9)),
    "run.nc": datasets(**dict(zip("uvw", NOISE, strict=True))),
    "power.txt": table([[1e-3, 1e4], [100, 1]]),
    "cluster.txt": table(np.c_[np.full(20, 0.05), BODIES[:, :6]]),
    "stars.csv": table(BODIES, delimiter=",", header="x,y,z,u,v,w,weight"),
    "contacts.csv": table([[k, k + 1] for k in range(999)], fmt="%d", delimiter=",", header="a,b"),
    "snap_010.0.hdf5": two_pieces,
    "snapshot_000.hdf5": with_its_steps,
    "snapshot_099.hdf5": lambda path: snapshot(path, light_bodies(), **UNITS),
}


def provide(folder, command):
    for name, make in MAKERS.items():
        if name in command and not (folder / name).exists():
            make(folder / name)
