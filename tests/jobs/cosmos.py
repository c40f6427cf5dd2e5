"""Independent answers for periodic and comoving runs."""

import itertools

import numpy as np
from harness import ROOT
from scipy.integrate import quad
from scipy.sparse import coo_matrix
from scipy.sparse.csgraph import connected_components
from scipy.special import erfc

G = 6.6743e-8 * 1.98841e43 / (3.0856775814913673e24 * 1e10)  # in Mpc/h, 1e10 suns/h and km/s
CRITICAL_DENSITY = 3 * 100**2 / (8 * np.pi * G)
TEXTBOOK = {"omega_matter": 0.3, "omega_baryon": 0.045, "hubble": 0.7, "n_s": 0.96, "sigma8": 0.8}

CAMB_TABLE = ROOT / "tests/fixtures/camb_linear.txt"
# CAMB's HMcode 2020 for TEXTBOOK today: k in h/Mpc, and P in (Mpc/h)³.
HMCODE = np.transpose(
    [
        [0.2, 0.225, 0.25, 0.275, 0.3, 0.35, 0.4, 0.5, 0.6, 0.8, 1.0],
        [2196.5, 1860.5, 1626.9, 1435.7, 1285.6, 1063.8, 910.2, 712.4, 591.5, 448.9, 363.2],
    ]
)


def universe(side, box, **more):
    return {"workload": "nbody", "generate": "universe", "count": side**3, "box": box} | more


def nearest(offsets, box):
    return offsets - box * np.rint(offsets / box) if box else offsets


def lattice(side, box):
    return np.indices((side,) * 3).reshape(3, -1).T * (box / side)


def clumps(count, seed=0, box=1.0):
    """A quarter lie anywhere, and the rest in cusps, of which one sits on the box's corner."""
    random = np.random.default_rng(seed)
    centres = np.vstack([np.zeros(3), random.random((7, 3))])[random.integers(8, size=count)]
    offsets = random.normal(size=(count, 3)) * 10 ** random.uniform(-2.5, -1.2, (count, 1))
    position = np.where(random.random((count, 1)) < 0.25, random.random((count, 3)), centres + offsets) % 1
    return {
        "workload": "nbody",
        "position": position * box,
        "velocity": random.normal(size=(count, 3)) * 0.1,
        "mass": random.uniform(0.5, 1.5, count) / count,
        "box": box,
    }


def ewald(position, mass, box, alpha=2.5):
    """Accelerations and potentials of point masses, pair by pair over many images."""
    d = nearest(position[None] - position[:, None], box) / box
    pull, depth = np.zeros_like(d), np.full(d.shape[:2], -np.pi / alpha**2)
    for image in itertools.product(range(-4, 5), repeat=3):
        n, n2 = np.array(image), np.dot(image, image)
        if max(map(abs, image)) < 3:
            r = np.linalg.norm(d + n, axis=2)
            y = np.divide(1, r, where=r > 0, out=np.zeros_like(r))
            depth += erfc(alpha * r) * y - (r == 0) * 2 * alpha / np.sqrt(np.pi)
            strength = erfc(alpha * r) * y + 2 * alpha / np.sqrt(np.pi) * np.exp(-((alpha * r) ** 2))
            pull += (d + n) * (strength * y**2)[..., None]
        if n2:
            size, angle = np.exp(-(np.pi**2) * n2 / alpha**2) / n2, 2 * np.pi * d @ n
            depth += size / np.pi * np.cos(angle)
            pull += 2 * size * np.sin(angle)[..., None] * n
    return np.einsum("ijc,j->ic", pull, mass) / box**2, -depth @ mass / box


def rate(scale, matter, vacuum):
    return 100 * np.sqrt(matter / scale**3 + (1 - matter - vacuum) / scale**2 + vacuum)


def growth(scale, matter, vacuum):
    """By Heath's integral."""

    def mode(end):
        integral = quad(lambda a: (a * rate(a, matter, vacuum) / 100) ** -3, 0, end, epsabs=0, epsrel=1e-11)
        return rate(end, matter, vacuum) * integral[0]

    return mode(scale) / mode(1)


def groups(position, length, box, fewest):
    """Every pair is tried. Groups are numbered by falling size, and then by first row."""
    pairs = []
    for first in range(0, len(position), 512):
        d = nearest(position[first : first + 512, None] - position[None], box)
        pairs.append(np.argwhere((d * d).sum(axis=2) <= length**2) + [first, 0])
    rows, columns = np.concatenate(pairs).T
    labels = connected_components(coo_matrix((np.ones(len(rows)), (rows, columns))), directed=False)[1]
    _, firsts, counts = np.unique(labels, return_index=True, return_counts=True)
    order = np.lexsort((firsts, -counts))
    return np.where(counts[labels] >= fewest, np.argsort(order)[labels], -1)


def direct_spectrum(position, mass, box, most):
    """The mean power and the number of modes in the shells up to `most`."""
    n = np.arange(-most, most + 1)
    x, y, z = np.exp(-2j * np.pi * position.T[:, None] * n[:, None] / box)
    modes = np.stack([(row * mass * y) @ z.T for row in x]) / mass.sum()
    shell = np.floor(np.sqrt(n[:, None, None] ** 2 + n[:, None] ** 2 + n**2) + 0.5).astype(int).ravel()
    counts = np.bincount(shell)
    return (np.bincount(shell, abs(modes.ravel()) ** 2) / counts * box**3)[: most + 1], counts[: most + 1]
