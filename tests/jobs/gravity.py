"""Independent answers for gravity, and systems to ask about."""

import numpy as np


def direct_sum(position, mass, softening=0.0, constant=1.0):
    """Accelerations and potentials, in long double."""
    position, mass = np.asarray(position, np.longdouble), np.asarray(mass, np.longdouble)
    acceleration, potential = np.zeros_like(position), np.zeros_like(mass)
    for source in np.flatnonzero(mass):
        offset = position[source] - position
        squared = (offset**2).sum(1) + np.longdouble(softening) ** 2
        squared[source] = np.inf
        depth = constant * mass[source] / np.sqrt(squared)
        acceleration += offset * (depth / squared)[:, None]
        potential -= depth
    return acceleration, potential


def errors(got, expected):
    """Each body's |Δa| / |a|."""
    return np.sqrt(((got - expected) ** 2).sum(1) / (expected**2).sum(1))


def cloud(count, seed=1, tracers=0.0):
    """An input of moving bodies with unequal masses."""
    random = np.random.default_rng(seed)
    return {
        "workload": "nbody",
        "position": random.normal(size=(count, 3)),
        "velocity": 0.3 * random.normal(size=(count, 3)),
        "mass": random.uniform(0.1, 2, count) / count * (random.random(count) >= tracers),
    }


def jerks(position, velocity, mass, softening=0.0, constant=1.0):
    """The rates of change of the accelerations, in long double."""
    position, velocity = np.asarray(position, np.longdouble), np.asarray(velocity, np.longdouble)
    jerk = np.zeros_like(position)
    for source in np.flatnonzero(mass):
        offset, motion = position[source] - position, velocity[source] - velocity
        squared = (offset**2).sum(1, keepdims=True) + np.longdouble(softening) ** 2
        squared[source] = np.inf
        closing = (offset * motion).sum(1, keepdims=True) / squared
        jerk += constant * mass[source] * (motion - 3 * closing * offset) / squared**1.5
    return jerk


def sampled_sum(state, rows):
    """The accelerations and potentials of some rows of a result, for systems too large for direct_sum."""
    found = []
    for row in rows:
        offset = state["position"] - state["position"][row]
        squared = np.einsum("ij,ij->i", offset, offset) + state["@softening"] ** 2
        squared[row] = np.inf
        depth = state["@G"] * state["mass"] / np.sqrt(squared)
        found.append([*(depth / squared) @ offset, -depth.sum()])
    return np.array(found)[:, :3], np.array(found)[:, 3]


def assert_last_row_describes(result):
    """The virial ratio and the Lagrangian radii, against those of the final state."""
    x, v, m = result["position"], result["velocity"], result["mass"]
    ratio = m @ (v**2).sum(1) / abs(m @ result["potential"])
    np.testing.assert_allclose(result["series/virial_ratio"][-1], ratio, rtol=1e-12)
    distance = np.linalg.norm(x - m @ x / m.sum(), axis=1)
    order = np.argsort(distance)
    enclosed = np.cumsum(m[order]) / m.sum()
    for percent in (10, 50, 90):
        radius = distance[order[np.searchsorted(enclosed, percent / 100 - 1e-11)]]
        np.testing.assert_allclose(result[f"series/lagrangian_radius_{percent}"][-1], radius, rtol=1e-9)


def in_si_units(job):
    """A job with G = 1, in units of a parsec and a thousand suns; and its units of length and time."""
    length, mass, constant = 3.086e16, 1.989e33, 6.674e-11
    time = np.sqrt(length**3 / (constant * mass))
    units = {"position": length, "softening": length, "velocity": length / time, "mass": mass, "dt": time}
    return job | {name: job[name] * unit for name, unit in units.items()} | {"G": constant}, length, time
