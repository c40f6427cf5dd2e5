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
