#!/usr/bin/env python3
"""Writes the ready jobs beside this file. Copy one of the recipes to make your own."""

from pathlib import Path
from typing import Any

import h5py
import numpy as np
from numpy.typing import ArrayLike


def write(name: str, arrays: dict[str, ArrayLike], **parameters: object) -> None:
    """Parameters are root attributes, and arrays are root datasets."""
    with h5py.File(Path(__file__).with_name(name), "w") as file:
        file.attrs.update(parameters)
        for key, values in arrays.items():
            file.create_dataset(key, data=values, track_times=False)


def star_cluster() -> None:
    write(
        "star_cluster.h5",
        {},
        title="A Plummer sphere, for about two crossing times",
        workload="nbody",
        generate="plummer",
        count=4096,
        softening=0.02,
        dt=0.005,
        t_end=5.0,
    )


def colliding_galaxies() -> None:
    write(
        "colliding_galaxies.h5",
        {},
        title="Two disc galaxies pass and raise tails",
        workload="nbody",
        generate="collision",
        count=8192,
        softening=0.04,
        dt=0.025,
        t_end=16.0,
        precision="f32",
        snapshot_every=160,
        frame_every=16,
        frame_types=[2, 3],
        frame_width=960,
        frame_height=540,
        frame_target=[0, 0, 0],
        frame_distance=20.0,
        frame_focal=1800.0,
    )


def cosmic_web() -> None:
    write(
        "cosmic_web.h5",
        {},
        title="Filaments and halos grow in 50 Mpc/h of a Planck universe",
        workload="nbody",
        generate="universe",
        count=50**3,
        box=50.0,
        t_end=1.0,
        precision="f32",
        linking_length=0.2,
        spectrum_mesh=128,
        frame_every=8,
        frame_width=600,
        frame_height=600,
    )


def figure_eight() -> None:
    """One period of Chenciner and Montgomery's orbit of three equal masses."""
    x, v = np.array([0.97000436, -0.24308753, 0]), np.array([-0.93240737, -0.86473146, 0])
    arrays: dict[str, ArrayLike] = {
        "position": np.array([x, -x, 0 * x]),
        "velocity": np.array([-v / 2, -v / 2, v]),
        "mass": np.ones(3),
    }
    write(
        "figure_eight.h5",
        arrays,
        title="Three bodies on one figure eight",
        workload="nbody",
        dt=6.32591398 / 1000,
        steps=1000,
    )


def pleiades() -> None:
    """From the Test Set for IVP Solvers."""
    x, y = [3, 3, -1, -3, 2, -2, 2], [3, -3, 2, 0, 0, -4, 4]
    vx, vy = [0, 0, 0, 0, 0, 1.75, -1.5], [0, 0, 0, -1.25, 1, 0, 0]
    arrays: dict[str, ArrayLike] = {
        "position": np.column_stack([x, y, np.zeros(7)]),
        "velocity": np.column_stack([vx, vy, np.zeros(7)]),
        "mass": np.arange(1.0, 8.0),
    }
    write(
        "pleiades.h5",
        arrays,
        title="Seven stars in a plane, with close encounters",
        workload="nbody",
        integrator="hermite",
        eta=1e-3,
        dt=0.125,
        t_end=3.0,
        series_every=1,
    )


def open_cluster() -> None:
    write(
        "open_cluster.h5",
        {},
        title="Unsoftened stars, whose core shrinks as they scatter",
        workload="nbody",
        generate="plummer",
        count=256,
        integrator="hermite",
        dt=0.125,
        t_end=30.0,
        series_every=4,
    )


def burrau() -> None:
    arrays: dict[str, ArrayLike] = {
        "position": [[1.0, 3, 0], [-2.0, -1, 0], [1.0, -1, 0]],
        "mass": [3.0, 4, 5],
    }
    write(
        "burrau.h5",
        arrays,
        title="Three stars fall from rest, and the lightest escapes",
        workload="nbody",
        t_end=100.0,
        series_every=1,
    )


def on_orbit(gm: float, a: float, e: float, angles: ArrayLike) -> Any:
    """The relative position and velocity, from the node, inclination, argument and mean anomaly."""
    node, tilt, argument, mean = np.asarray(angles)
    anomaly = mean
    for _ in range(200):
        anomaly = mean + e * np.sin(anomaly)
    cos, sin, minor = np.cos(anomaly), np.sin(anomaly), np.sqrt(1 - e**2)
    place = a * (cos - e + 1j * minor * sin)
    speed = np.sqrt(gm / a) * (1j * minor * cos - sin) / (1 - e * cos)
    plane = np.array([place, speed]) * np.exp(1j * argument)
    flat = (plane.real + 1j * plane.imag * np.cos(tilt)) * np.exp(1j * node)
    return np.column_stack([flat.real, flat.imag, plane.imag * np.sin(tilt)])


def outer_planets() -> None:
    """In au, suns and years, from the mean elements for J2000 of Standish and Williams (JPL)."""
    constant, mass = 4 * np.pi**2, 1 / np.array([1, 1047.3486, 3497.898, 22902.98, 19412.24])
    states = [np.zeros((2, 3))]
    for m, (a, e, tilt, longitude, perihelion, node) in zip(
        mass[1:],
        [
            (5.20288700, 0.04838624, 1.30439695, 34.39644051, 14.72847983, 100.47390909),
            (9.53667594, 0.05386179, 2.48599187, 49.95424423, 92.59887831, 113.66242448),
            (19.18916464, 0.04725744, 0.77263783, 313.23810451, 170.95427630, 74.01692503),
            (30.06992276, 0.00859048, 1.77004347, -55.12002969, 44.96476227, 131.78422574),
        ],
        strict=True,
    ):
        states.append(
            on_orbit(
                constant * (1 + m), a, e, np.radians([node, tilt, perihelion - node, longitude - perihelion])
            )
        )
    x, v = (part - mass @ part / mass.sum() for part in np.swapaxes(states, 0, 1))
    write(
        "outer_planets.h5",
        {"position": x, "velocity": v, "mass": mass},
        title="The Sun and the four giant planets",
        workload="nbody",
        G=constant,
        t_end=1e4,
        series_every=1,
    )


def asteroids() -> None:
    """In au, suns and years. The last tracer is a comet that passes the Sun at 0.006 au."""
    count, constant, random = 300, 4 * np.pi**2, np.random.default_rng(1)
    sizes = np.r_[5.2, random.uniform(2.1, 3.3, count), 6]
    shapes = np.r_[0.048, random.uniform(0, 0.2, count), 0.999]
    angles = random.uniform(0, 2 * np.pi, (count + 2, 4)) * [1, 0.03, 1, 1]
    states = [on_orbit(constant, *orbit) for orbit in zip(sizes, shapes, angles, strict=True)]
    x, v = np.swapaxes([np.zeros((2, 3)), *states], 0, 1)
    arrays: dict[str, ArrayLike] = {
        "position": x,
        "velocity": v,
        "mass": np.r_[1, 1 / 1047.3486, np.zeros(count + 1)],
    }
    write(
        "asteroids.h5",
        arrays,
        title="Asteroids and a comet beside the Sun and Jupiter",
        workload="nbody",
        G=constant,
        t_end=100.0,
    )


def plummer(count: int) -> tuple[Any, Any]:
    """Positions and velocities for G = M = a = 1, out to 99% of the mass."""
    random = np.random.default_rng(1)
    radius = (random.uniform(0, 0.99, count) ** (-2 / 3) - 1) ** -0.5
    speed = np.sqrt(2 * random.beta(1.5, 4.5, count)) * (1 + radius**2) ** -0.25
    ways = random.normal(size=(2, count, 3))
    x, v = ways / np.linalg.norm(ways, axis=2, keepdims=True) * np.array([radius, speed])[..., None]
    return x - x.mean(0), v - v.mean(0)


def cluster_with_binaries() -> None:
    count, pairs = 128, 12
    x, v = plummer(count)
    mass = np.r_[np.full(2 * pairs, 0.5), np.ones(count - pairs)] / count
    angles = np.random.default_rng(2).uniform(0, 2 * np.pi, (pairs, 4))
    inner = np.swapaxes([on_orbit(1 / count, 2e-4, 0.7, each) for each in angles], 0, 1) / 2
    x, v = (
        np.vstack([part[:pairs] - arm, part[:pairs] + arm, part[pairs:]])
        for part, arm in zip((x, v), inner, strict=True)
    )
    write(
        "cluster_with_binaries.h5",
        {"position": x, "velocity": v, "mass": mass},
        title="A cluster with twelve hard binaries",
        workload="nbody",
        dt=0.25,
        t_end=20.0,
        series_every=4,
    )


def satellite() -> None:
    """In kpc, suns and km/s, so that a unit of time is 0.98 Gyr."""
    count, mass, scale, constant = 1000, 1e6, 0.03, 4.30091727e-6
    x, v = plummer(count)
    arrays: dict[str, ArrayLike] = {
        "position": scale * x + [12, 0, 4],
        "velocity": np.sqrt(constant * mass / scale) * v + [0, 100, 50],
        "mass": np.full(count, mass / count),
    }
    write(
        "satellite.h5",
        arrays,
        title="A satellite sheds tidal tails in the Milky Way",
        workload="nbody",
        G=constant,
        external_hernquist=[5e9, 1],
        external_disc=[6.8e10, 3, 0.28],
        external_nfw=[5.4e11, 15.62],
        softening=0.005,
        dt=1e-4,
        t_end=1.0,
        series_every=100,
    )


def galaxies_by_type() -> None:
    write(
        "galaxies_by_type.h5",
        {},
        title="Colliding galaxies, each part with its own softening and each body its own step",
        workload="nbody",
        generate="collision",
        count=20000,
        softening=[0.1, 0.1, 0.025, 0.025],
        softening_kernel="spline",
        integrator="block_leapfrog",
        eta=0.01,
        dt=0.25,
        t_end=16.0,
        precision="f32",
        series_every=1,
    )


def cold_collapse() -> None:
    """The sphere is smallest at its free-fall time, π / √8."""
    write(
        "cold_collapse.h5",
        {},
        title="A uniform sphere falls in and rebounds, by the tree",
        workload="nbody",
        generate="sphere",
        count=8000,
        method="tree",
        softening=0.1,
        dt=0.005,
        t_end=1.5,
        precision="f32",
    )


def knot() -> None:
    """A blurred trefoil, to project."""
    random = np.random.default_rng(1)
    t = random.uniform(0, 2 * np.pi, 6000)
    points = np.column_stack([np.sin(t) + 2 * np.sin(2 * t), np.cos(t) - 2 * np.cos(2 * t), -np.sin(3 * t)])
    points += 0.08 * random.normal(size=points.shape)
    write(
        "knot.h5",
        {"points": points.astype(np.float32)},
        workload="project",
        yaw=20.0,
        pitch=15.0,
        width=300,
        height=300,
    )


def agents(model: str, title: str, arrays: dict[str, ArrayLike] | None = None, **parameters: object) -> None:
    """A job for the built-in model whose source is the C file of the same name."""
    write(f"{model}.h5", arrays or {}, title=title, workload="agents", model=model, **parameters)


def frames(every: int, pixels: int) -> dict[str, Any]:
    return {"frame_every": every, "frame_width": pixels, "frame_height": pixels}


def agent_models() -> None:
    """Each model's INIT makes `count` agents."""
    agents(
        "circles",
        "Agents gather on shells",
        count=16**3,
        box=16.0,
        boundary="open",
        steps=200,
        **frames(20, 400),
    )
    agents("boids", "Birds form flocks", count=2000, box=40.0, steps=400, **frames(20, 400))
    agents(
        "sir",
        "An epidemic spreads from ten cases",
        count=10000,
        box=80.0,
        steps=200,
        frame_weight="state",
        **frames(10, 300),
    )
    agents(
        "schelling",
        "Two groups drift apart",
        count=3600,
        box=64.0,
        steps=200,
        frame_colour="group",
        **frames(20, 200),
    )
    agents("predator_prey", "Two populations rise and fall in turn", count=4000, box=60.0, steps=600)
    agents("walk", "A drop spreads", count=10000, box=100.0, steps=200, **frames(20, 300))


def landscapes_and_networks() -> None:
    agents("life_grid", "Life on a grid", box=200.0, steps=200, **frames(10, 400))
    agents(
        "sugarscape",
        "The far-sighted find the hills",
        count=400,
        box=50.0,
        steps=200,
        frame_colour="vision",
        **frames(20, 400),
    )
    agents(
        "wolf_sheep",
        "Wolves, sheep and grass",
        count_sheep=1500,
        count_wolf=200,
        box=100.0,
        steps=500,
        **frames(25, 400),
    )
    agents(
        "ants",
        "Ants lay trails to their food",
        count=300,
        box=80.0,
        steps=2000,
        frame_colour="laden",
        **frames(50, 400),
    )
    agents("wealth", "Fair gifts make unequal purses", count=10000, steps=300)
    # A ring with three contacts each way, of which one in twenty goes to anyone (Watts and Strogatz 1998).
    random, count = np.random.default_rng(1), 1000
    first = np.repeat(np.arange(count), 3)
    second = (first + np.tile([1, 2, 3], count)) % count
    second = np.where(random.random(len(first)) < 0.05, random.integers(0, count, len(first)), second)
    arrays: dict[str, ArrayLike] = {"edges": np.column_stack([first, second]).astype(np.int16)}
    agents("contagion", "Epidemics in a small world", arrays, count=count, steps=200, replicates=20)


def glider_gun() -> None:
    """Gosper's gun. With every column in the input, INIT has nothing to fill in."""
    gun = [
        "........................#...........",
        "......................#.#...........",
        "............##......##............##",
        "...........#...#....##............##",
        "##........#.....#...##..............",
        "##........#...#.##....#.#...........",
        "..........#.....#.......#...........",
        "...........#...#....................",
        "............##......................",
    ]
    alive = np.zeros((48, 48), np.int8)
    alive[2:11, 2:38] = [[cell == "#" for cell in row] for row in gun]
    y, x = np.indices(alive.shape, np.int8).reshape(2, -1)
    arrays: dict[str, ArrayLike] = {"position": np.column_stack([x, y]), "alive": alive.ravel()}
    agents("life", "A glider gun", arrays, box=48.0, steps=150, frame_weight="alive", **frames(5, 150))


def double_slit() -> None:
    """Far behind an aperture, the light's amplitude is the aperture's transform."""
    aperture = np.zeros((128, 128), np.float32)
    aperture[48:80, 54:58] = aperture[48:80, 70:74] = 1
    title = "The diffraction pattern of two slits"
    write("transform.h5", {"field": aperture}, title=title, workload="fft", operation="forward")


def turbulence() -> None:
    """Random phases, with power that falls as k^(-11/3): Kolmogorov's k^(-5/3) in each shell's sum."""
    along = np.fft.fftfreq(32, 1 / 32)
    k = np.sqrt(along[:, None, None] ** 2 + along[:, None] ** 2 + along**2)
    k[0, 0, 0] = np.inf
    modes = np.fft.fftn(np.random.default_rng(1).normal(size=k.shape))
    field = np.fft.ifftn(modes / abs(modes) * k ** (-11 / 6)).real
    write(
        "spectrum.h5",
        {"field": (290 + field / field.std()).astype(np.float32)},
        title="Temperature in a cubic metre of turbulent air",
        workload="fft",
        operation="spectrum",
        box=1.0,
    )


def dipole() -> None:
    """Two Gaussian blobs, which hold 1 and -1."""
    y, x = np.indices((128, 128)) / 128 - 0.5
    width, offset = 0.02, 12 / 128
    left, right = (np.exp(-((x - at) ** 2 + y**2) / (2 * width**2)) for at in (-offset, offset))
    write(
        "poisson.h5",
        {"field": (left - right) / (2 * np.pi * width**2)},
        title="The potential of two opposite line charges",
        workload="fft",
        operation="poisson",
        box=1.0,
    )


def fractional_brownian() -> None:
    write(
        "fractional_brownian.h5",
        {},
        title="Persistent paths, whose variance grows as t^1.4",
        workload="paths",
        process="fbm",
        hurst=0.7,
        steps=1024,
        count=20000,
        keep=100,
    )


def first_passage() -> None:
    write(
        "first_passage.h5",
        {},
        title="How long a subdiffusing particle takes to reach each of three levels",
        workload="paths",
        process="fbm",
        hurst=0.3,
        steps=1024,
        count=50000,
        keep=5,
        barrier=[-0.5, 1.0, 2.0],
        precision="f32",
    )


def volatility_smile() -> None:
    """Bayer, Ben Hammouda and Tempone price the call with strike 1 and maturity 1 at 0.0791."""
    write(
        "volatility_smile.h5",
        {},
        title="The rough Bergomi model's smile, after six months and a year",
        workload="paths",
        process="rbergomi",
        hurst=0.07,
        eta=1.9,
        rho=-0.9,
        xi=0.055225,
        steps=500,
        count=50000,
        strike=np.arange(70, 135, 5) / 100,
        maturity=[0.5, 1.0],
        precision="f32",
    )


def terrain() -> None:
    """In metres, on a map's coordinates: a volcano with a crater, beside a winding valley."""
    points = np.random.default_rng(1).uniform(0, [4000, 3000], (800, 2)).round()
    x, y = points.T / 1000
    r = np.hypot(x - 2.7, y - 1.8)
    volcano = 600 * np.exp(-((r / 0.8) ** 2)) - 300 * np.exp(-((r / 0.3) ** 2))
    valley = 150 * np.exp(-(((x - 0.9 - 0.3 * np.sin(2.5 * y)) / 0.35) ** 2))
    write(
        "terrain.h5",
        {"points": points + [500_000, 5_200_000], "values": (400 + 30 * y + volcano - valley).round(1)},
        title="A terrain from 800 surveyed heights, on a grid of 10 m",
        workload="rbf",
        grid=[401, 301],
        bounds=[500_000.0, 504_000.0, 5_200_000.0, 5_203_000.0],
    )


def million_points() -> None:
    """It takes the fast product."""
    write(
        "million_points.h5",
        {},
        title="One thin plate through a million scattered points",
        workload="rbf",
        generate="franke",
        count=1_000_000,
        solver="iterative",
        grid=500,
    )


if __name__ == "__main__":
    for recipe in (
        star_cluster,
        colliding_galaxies,
        cosmic_web,
        figure_eight,
        pleiades,
        open_cluster,
        burrau,
        outer_planets,
        asteroids,
        cluster_with_binaries,
        satellite,
        galaxies_by_type,
        cold_collapse,
        knot,
        agent_models,
        landscapes_and_networks,
        glider_gun,
        double_slit,
        turbulence,
        dipole,
        fractional_brownian,
        first_passage,
        volatility_smile,
        terrain,
        million_points,
    ):
        recipe()
