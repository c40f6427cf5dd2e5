"""Independent answers for gravity, and systems to ask about."""

import numpy as np
from scipy.integrate import quad, solve_ivp
from scipy.spatial.transform import Rotation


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
    distance = np.linalg.norm(x - result["series/centre"][-1], axis=1)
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


def energy_error(result):
    return abs(result["series/energy"] / result["series/energy"][0] - 1).max()


def orbits(gm, a, e, seed=0):
    """Relative positions and velocities, at random phases and tilts."""
    random = np.random.default_rng(seed)
    anomaly = random.uniform(0, 2 * np.pi, len(a))
    cos, sin, minor, flat = np.cos(anomaly), np.sin(anomaly), np.sqrt(1 - e**2), np.zeros(len(a))
    speed, turn = np.sqrt(gm / a) / (1 - e * cos), Rotation.from_quat(random.normal(size=(len(a), 4)))
    return (
        turn.apply(np.column_stack([a * (cos - e), a * minor * sin, flat])),
        turn.apply(np.column_stack([-speed * sin, speed * minor * cos, flat])),
    )


def with_binaries(job, count, a, e, seed=0):
    """Splits the first bodies into equal pairs, whose second halves come last."""
    m, x, v = (np.array(job[name]) for name in ("mass", "position", "velocity"))
    apart, speed = orbits(m[:count], np.full(count, a), e, seed)
    m[:count] /= 2
    x[:count] -= apart / 2
    v[:count] -= speed / 2
    x, v = np.vstack([x, x[:count] + apart]), np.vstack([v, v[:count] + speed])
    return job | {"mass": np.r_[m, m[:count]], "position": x, "velocity": v}


def integrate(job, end, outer=lambda x: 0):
    """The positions and velocities of point masses, by Dormand and Prince's method."""
    m, start = np.asarray(job["mass"]), np.array([job["position"], job["velocity"]])

    def slope(_, state):
        x, v = state.reshape(start.shape)
        d = x - x[:, None]
        r3 = ((d**2).sum(2) + np.diag(np.full(len(m), np.inf))) ** 1.5
        return np.ravel([v, job.get("G", 1) * np.einsum("ijc,ij->ic", d, m / r3) + outer(x)])

    return (
        solve_ivp(slope, (0, end), start.ravel(), "DOP853", rtol=1e-13, atol=1e-15)
        .y[:, -1]
        .reshape(start.shape)
    )


def spline_shells():
    """The mass within q reaches of a cubic spline's centre, and the sum of m / q beyond, as polynomials."""
    q = np.polynomial.Polynomial([0, 1])
    inner, outer = 32 * (1 - 6 * q**2 + 6 * q**3), 64 * (1 - q) ** 3
    within = (inner * q**2).integ(), (outer * q**2).integ(lbnd=1, k=1)
    return within, (-(inner * q).integ(lbnd=0.5, k=-quad(outer * q, 0.5, 1)[0]), -(outer * q).integ(lbnd=1))


def softened_sum(position, mass, lengths, kernel):
    """Accelerations and potentials where each body has its own length, and a pair takes the larger."""
    d = position - position[:, None]
    r = np.linalg.norm(d, axis=2) + np.diag(np.full(len(mass), 1e100))
    length = np.maximum(lengths, lengths[:, None])
    if kernel == "plummer":
        pull, depth = (r**2 + length**2) ** -1.5, (r**2 + length**2) ** -0.5
    else:
        with np.errstate(divide="ignore"):
            q = np.minimum(r / (2.8 * length), 1)
        within, beyond = (np.where(q < 0.5, inner(q), outer(q)) for inner, outer in spline_shells())
        pull, depth = within / r**3, (within + beyond * q) / r
    return np.einsum("ijc,ij->ic", d, mass * pull), -depth @ mass
