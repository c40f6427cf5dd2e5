"""Few bodies beside REBOUND, and tracers in a galaxy beside galpy. Rates are of bodies × time, or × steps."""

import importlib
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from bench import Bench, Case, median_seconds, require, seconds_of

INPUTS = Path(__file__).resolve().parents[2] / "inputs"
MILKY_WAY = {
    "G": 4.30091727e-6,
    "external_hernquist": [5e9, 1],
    "external_disc": [6.8e10, 3, 0.28],
    "external_nfw": [5.4e11, 15.62],
}
STEPS, STEP = 1000, 1e-3
Job = dict[str, Any]


def ready(name: str) -> Job:
    with h5py.File(INPUTS / f"{name}.h5") as file:
        job = {"G": 1.0, **file.attrs, **{key: values[()] for key, values in file.items()}}
    return {"velocity": np.zeros_like(job["position"]), **job, "series_every": 0}


def ring(count: int, inner: float, outer: float) -> tuple[Any, Any, Any]:
    """Radii, positions, and velocities for a circular speed of 1, which are a little off the circle."""
    random = np.random.default_rng(1)
    radius, turn = random.uniform(inner, outer, (count, 1)), np.exp(2j * np.pi * random.random(count))
    x, v = (np.column_stack([z.real, z.imag, np.zeros(count)]) for z in (turn, 1j * turn))
    return radius, radius * x, v + 0.05 * random.normal(size=(count, 3))


def asteroids(count: int) -> Job:
    """The main belt among the outer planets, for 20 years. The first tracer passes the Sun at 0.005 au."""
    job = ready("outer_planets")
    radius, x, v = ring(count, 2.1, 3.3)
    v *= np.sqrt(job["G"] / radius)
    v[0] *= 0.06
    rows = {"position": x + job["position"][0], "velocity": v, "mass": np.zeros(count)}
    return (
        job | {name: np.concatenate([job[name], values]) for name, values in rows.items()} | {"t_end": 20.0}
    )


def stars(count: int) -> Job:
    _, x, v = ring(count, 4, 30)
    stepping = {"workload": "nbody", "integrator": "leapfrog", "dt": STEP, "steps": STEPS, "series_every": 0}
    return {"position": x, "velocity": 210 * v, "mass": 0.0, **MILKY_WAY, **stepping}


def our_rate(bench: Bench, job: Job, span: float, options: str) -> float:
    with tempfile.TemporaryDirectory() as folder:
        with h5py.File(Path(folder) / "in.h5", "w") as file:
            for name, value in job.items():
                (file if isinstance(value, np.ndarray) else file.attrs)[name] = value
        return len(job["position"]) * span / seconds_of(bench.run(f"{folder}/in.h5 {options}"))


def rebound_rate(job: Job) -> float:
    require("rebound")
    rebound = importlib.import_module("rebound")
    start = rebound.Simulation()
    start.G, start.integrator = job["G"], "ias15"
    for m, x, v in zip(job["mass"], job["position"], job["velocity"], strict=True):
        start.add(m=m, **dict(zip(["x", "y", "z", "vx", "vy", "vz"], [*x, *v], strict=True)))
    start.N_active = int(np.count_nonzero(job["mass"]))
    return float(
        len(job["mass"]) * job["t_end"] / median_seconds(lambda: start.copy().integrate(job["t_end"]))
    )


def galpy_rate(job: Job) -> float:
    require("galpy")
    orbit, potential = (importlib.import_module(f"galpy.{name}") for name in ("orbit", "potential"))
    (bulge, core), (disc, a, b), (halo, scale) = (
        job[f"external_{name}"] for name in ("hernquist", "disc", "nfw")
    )
    terms = (
        potential.HernquistPotential(amp=2 * job["G"] * bulge, a=core)
        + potential.MiyamotoNagaiPotential(amp=job["G"] * disc, a=a, b=b)
        + potential.NFWPotential(amp=job["G"] * halo, a=scale)
    )
    place, speed = (job[name][:, 0] + 1j * job[name][:, 1] for name in ("position", "velocity"))
    speed = speed * abs(place) / place
    rows = [abs(place), speed.real, speed.imag, job["position"][:, 2], job["velocity"][:, 2], np.angle(place)]
    orbits, times = orbit.Orbit(np.column_stack(rows)), np.array([0, STEPS * STEP])
    seconds = median_seconds(
        lambda: orbits.integrate(times, terms, method="leapfrog_c", dt=STEP, numcores=1, progressbar=False)
    )
    return len(place) * STEPS / seconds


def few_bodies(bench: Bench, name: str) -> Case:
    job = ready(name)
    return Case(
        f"orbits ias15 cpu 1 core {name}",
        lambda: our_rate(bench, job, job["t_end"], "--backend cpu --threads 1"),
        "REBOUND",
        lambda: rebound_rate(job),
    )


def cases(bench: Bench) -> Iterator[Case]:
    """The peers get fewer bodies. REBOUND is spared the comet, which would slow all its steps."""
    yield from (few_bodies(bench, name) for name in ("burrau", "outer_planets"))
    if not bench.has_gpu:
        return
    belt = asteroids(501)
    belt |= {name: np.delete(belt[name], 5, axis=0) for name in ("position", "velocity", "mass")}
    yield Case(
        "orbits ias15 gpu asteroids n=1000000",
        lambda: our_rate(bench, asteroids(10**6), 20, "--backend cuda"),
        "REBOUND, 1 core",
        lambda: rebound_rate(belt),
    )
    yield Case(
        "orbits leapfrog gpu tracers n=10000000",
        lambda: our_rate(bench, stars(10**7), STEPS, "--backend cuda"),
        "galpy, 1 core",
        lambda: galpy_rate(stars(1000)),
    )
