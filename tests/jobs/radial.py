"""Independent answers for radial basis interpolation: SciPy's, and a plain saddle-point solve."""

from itertools import combinations_with_replacement

import numpy as np
from harness import write
from scipy.interpolate import RBFInterpolator

FUNCTIONS = {
    "linear": lambda r: -r,
    "thin_plate_spline": lambda r: r**2 * np.log(np.where(r > 0, r, 1)),
    "cubic": lambda r: r**3,
    "quintic": lambda r: -(r**5),
    "multiquadric": lambda r: -np.sqrt(1 + r**2),
    "inverse_multiquadric": lambda r: 1 / np.sqrt(1 + r**2),
    "inverse_quadratic": lambda r: 1 / (1 + r**2),
    "gaussian": lambda r: np.exp(-(r**2)),
    "spherical": lambda r: np.where(r < 1, 1 - 1.5 * r + 0.5 * r**3, 0),
    "exponential": lambda r: np.exp(-r),
    "matern": lambda r: (1 + r) * np.exp(-r),
}
KERNELS = list(FUNCTIONS)
SCALE_FREE, COVARIANCES = KERNELS[:4], KERNELS[8:]
DEFAULT_DEGREE = {**dict.fromkeys(KERNELS, 0), "thin_plate_spline": 1, "cubic": 1, "quintic": 2}
MODEL = ("kernel", "epsilon", "degree", "smoothing", "neighbors")
CORNERS = {"points": [[0.0, 0], [1, 0], [0, 1], [1, 1]], "values": [0.0, 1, 2, 5]}


def launch(run, *arguments, ranks=1, each=None, **job):
    write(run.place / "in.h5", workload="rbf", **job)
    return run("in.h5", *arguments, ranks=ranks, each=each)


def scattered(count, dimensions, columns=None, queries=37, kernel=None):
    """Smooth values at points that are about 1 apart and never close, so that every kernel suits them."""
    random = np.random.default_rng([count, dimensions])
    side = int(np.ceil(count ** (1 / dimensions)))
    cells = np.unravel_index(random.permutation(side**dimensions)[:count], [side] * dimensions)
    points = np.column_stack(cells) + random.uniform(0.2, 0.8, (count, dimensions))
    values = 2 + np.sin(points @ random.uniform(0.3, 0.9, (dimensions, columns or 1)))
    job = {"points": points, "values": values if columns else values[:, 0]}
    if queries:
        job["queries"] = random.uniform(0, side, (queries, dimensions))
    if kernel:
        job["kernel"] = kernel
    if kernel in KERNELS[4:]:
        job["epsilon"] = 0.3 if kernel in COVARIANCES else 0.9
    return job


def distances(first, second):
    return np.sqrt(((first[:, None] - second) ** 2).sum(axis=2))


def monomials(places, points, degree):
    """In coordinates that run from -1 to 1 over `points`."""
    low, high = points.min(axis=0), points.max(axis=0)
    unit = (2 * places - low - high) / (high - low)
    terms = [axes for k in range(degree + 1) for axes in combinations_with_replacement(range(len(low)), k)]
    return np.array([unit[:, list(axes)].prod(axis=1) for axes in terms]).reshape(-1, len(places)).T


def solve(points, values, queries, kernel="thin_plate_spline", epsilon=1, degree=None, smoothing=0):
    """The estimate and the kriging variance, from the Lagrange multipliers of each query."""
    degree, function = DEFAULT_DEGREE[kernel] if degree is None else degree, FUNCTIONS[kernel]
    count, trend = len(points), monomials(points, points, degree)
    matrix = function(epsilon * distances(points, points)) + smoothing * np.eye(count)
    saddle = np.block([[matrix, trend], [trend.T, np.zeros([trend.shape[1]] * 2)]])
    right = np.hstack([function(epsilon * distances(queries, points)), monomials(queries, points, degree)]).T
    shares = np.linalg.solve(saddle, right)
    return shares[:count].T @ values, function(np.zeros(1)) - (shares * right).sum(axis=0)


def model_of(job):
    return {name: job[name] for name in MODEL if name in job}


def solve_subset(job, rows, queries):
    model = {**model_of(job), "smoothing": np.broadcast_to(job.get("smoothing", 0), len(job["points"]))[rows]}
    model.pop("neighbors", None)
    return solve(job["points"][rows], job["values"][rows], queries, **model)


def krige(job):
    if "neighbors" not in job:
        return solve_subset(job, slice(None), job["queries"])
    nearest = distances(job["queries"], job["points"]).argsort(axis=1)[:, : job["neighbors"]]
    each = [solve_subset(job, rows, query[None]) for rows, query in zip(nearest, job["queries"], strict=True)]
    return [np.concatenate(part) for part in zip(*each, strict=True)]


def leave_one_out(job):
    """The root mean square error, by really fitting without each point."""
    rows = np.arange(len(job["points"]))
    guesses = [solve_subset(job, rows != row, job["points"][[row]])[0][0] for row in rows]
    return np.sqrt(np.mean((guesses - job["values"]) ** 2))


def expected(job):
    if job.get("kernel") in COVARIANCES:
        return krige(job)[0]
    return RBFInterpolator(job["points"], job["values"], **model_of(job))(job["queries"])


def assert_close(actual, wanted, tolerance=1e-8):
    assert np.shape(actual) == np.shape(wanted)
    np.testing.assert_allclose(actual, wanted, rtol=0, atol=tolerance * max(np.abs(wanted).max(), 1))


def assert_right(result, job, tolerance=1e-8):
    assert_close(result["estimate"], expected(job), tolerance)
    assert ("variance" in result) == ("with_variance" in job)
    if "with_variance" in job:
        assert_close(result["variance"], krige(job)[1], tolerance)
    assert ("weights" in result) == ("neighbors" not in job)
    assert 0 <= result["run@residual"] <= job.get("tolerance", 1e-6)


def assert_sums_of_weights(result, queries):
    """Each estimate is right to 1e-13 of its terms' sizes, plus what rounding a distance does to them."""
    points, queries = (np.asarray(array, np.longdouble) for array in (result["points"], queries))
    function, r = FUNCTIONS[result["@kernel"]], result["@epsilon"] * distances(queries, points)
    basis = np.hstack([function(r), monomials(queries, points, result["@degree"])])
    coefficients = np.concatenate([result["weights"], result["polynomial"]])
    rounding = abs(function(r * (1 + 5e-16)) - function(r)) @ abs(result["weights"])
    allowed = 1e-13 * abs(basis) @ abs(coefficients) + rounding + 1e-300
    if result["@kernel"] == "matern":  # its table is right to a part of the sill
        allowed += 1e-14 * abs(result["weights"]).sum(axis=0)
    excess = abs(result["estimate"] - basis @ coefficients) / allowed
    assert excess.max() <= 1, f"{excess.max()} times the allowed error, at query {excess.argmax()}"
