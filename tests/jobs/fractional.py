"""NumPy's answers to `paths` jobs. It draws the very same paths, in f64, from the same Philox counters."""

import numpy as np
from fourier import REAL, error
from harness import write
from scipy.integrate import quad
from scipy.signal import lfilter
from scipy.special import ndtr

MODES, DRIVER, PRICE, LOW_BITS = 0, 2, 4, 1
TOLERANCE = {"f64": 1e-10, "f32": 5e-5}
STATISTICS = ["time", "mean", "variance", "survival", "mean_maximum", "price", "price_error", "implied_vol"]


def philox(counter, key):
    a, b, c, d = np.broadcast_arrays(*(np.array(word, np.uint64, ndmin=1) for word in counter))
    key_low, key_high, mask = key % 2**32, key >> 32, 2**32 - 1
    for _ in range(10):
        first, second = a * 0xD2511F53, c * 0xCD9E8D57
        a, b, c, d = (second >> 32) ^ b ^ key_low, second & mask, (first >> 32) ^ d ^ key_high, first & mask
        key_low, key_high = (key_low + 0x9E3779B9) & mask, (key_high + 0xBB67AE85) & mask
    return a, b, c, d


def normals(seed, count, length, draw):
    """Two arrays of complex normals, [pairs of paths, length]."""
    index, pair = np.arange(length), np.arange((count + 1) // 2)[:, None]
    high, low = (philox((index, pair, 0, word), seed) for word in (draw, draw | LOW_BITS))
    return [
        np.sqrt(-2 * np.log((high[w] + ((low[w] >> 11) + 0.5) / 2**21) / 2**32))
        * np.exp(2j * np.pi * (high[w + 1] + low[w + 1] / 2**32) / 2**32)
        for w in (0, 2)
    ]


def unpair(pairs, count):
    return np.stack([pairs.real, pairs.imag], axis=1).reshape(-1, pairs.shape[1])[:count]


def from_zero(steps):
    return np.pad(steps, [(0, 0), (1, 0)])


def covariances(hurst, last):
    """At lags 0 to `last`, for dt = 1. Long doubles and expm1 keep the second difference from cancelling."""
    lag, power = np.arange(2, last + 1, dtype=np.longdouble), np.longdouble(2 * hurst)
    far = lag**power * (np.expm1(power * np.log1p(1 / lag)) + np.expm1(power * np.log1p(-1 / lag))) / 2
    return np.array([1, 2 ** (power - 1) - 1, *far], float)


def relaxed_covariances(hurst, decay, last):
    """Of the integral of exp(-decay (1 - s)) dB(s) over steps of 1, by quadrature near the origin."""
    if not decay:
        return covariances(hurst, last)

    def term(v, lag):
        density = -decay / 2 * np.exp(-decay * v) * np.expm1(-2 * decay * (1 - v))
        if lag < 2:
            return density * ((lag + v) ** (2 * hurst) + abs(lag - v) ** (2 * hurst) - 2 * lag) / 2
        return (
            density * lag ** (2 * hurst) * sum(np.expm1(2 * hurst * np.log1p(u / lag)) for u in (v, -v)) / 2
        )

    end, (nodes, weights) = min(1, 40 / decay), np.polynomial.legendre.leggauss(60)
    near = [quad(term, 0, end, (lag,), epsabs=1e-14, epsrel=1e-12, limit=200)[0] for lag in (0, 1)]
    far = [term(end * (nodes + 1) / 2, lag) @ weights * end / 2 for lag in range(2, last + 1)]
    return np.exp(-decay) * covariances(hurst, last) + [*near, *far]


def noise(hurst, steps, count, dt, seed, decay=0, ring=None):
    rings = [least << bits for least in (32, 1536, 2560) for bits in range(22)]
    ring = ring or min(each for each in rings if each >= 2 * steps)
    row = relaxed_covariances(hurst, decay, ring // 2)
    eigenvalues = np.fft.fft(np.concatenate([row, row[-2:0:-1]])).real
    modes = np.hstack(normals(seed, count, ring // 2, MODES)) * np.sqrt(eigenvalues / ring)
    return dt**hurst * unpair(np.fft.fft(modes)[:, :steps], count)


def call_price(forward, strike, variance):
    """Black and Scholes', for a total variance of the logarithm."""
    with np.errstate(divide="ignore"):
        d = (np.log(forward / strike) + variance / 2) / np.sqrt(variance)
    return forward * ndtr(d) - strike * ndtr(d - np.sqrt(variance))


def mean_variances(job, end):
    """Over each step of a grid to `end`, from the curve's integral."""
    xi, edges = np.array(job["xi"], float, ndmin=1), np.linspace(0, end, job["steps"] + 1)
    if xi.size == 1:
        return xi
    if xi.ndim == 1:
        total = np.interp(
            edges, np.linspace(0, job["t_end"], len(xi) + 1), np.r_[0, xi.cumsum()] * job["t_end"] / len(xi)
        )
    else:
        total = [quad(np.interp, 0, edge, tuple(xi.T), points=xi[:, 0])[0] for edge in edges]
    return np.diff(total) / np.diff(edges)


def bergomi(job, end):
    """The paths up to `end`; and each one's estimates of the final price, and of the puts."""
    dt, xi = end / job["steps"], mean_variances(job, end)
    hurst, steps, count, eta, rho = (job[name] for name in ("hurst", "steps", "count", "eta", "rho"))
    driver, residual = (unpair(z, count) for z in normals(job["seed"], count, steps, DRIVER))
    dw, other = (
        np.sqrt(dt) * driver,
        np.sqrt(dt) * unpair(normals(job["seed"], count, steps, PRICE)[0], count),
    )
    power, grid = hurst + 0.5, np.arange(steps)
    weights = dt ** (hurst - 0.5) * np.diff(grid**power, prepend=0) / power
    y = np.array([np.convolve(row, weights)[:steps] for row in dw])
    y[:, 1:] += dt**hurst * np.sqrt(1 / (2 * hurst) - 1 / power**2) * residual[:, 1:]
    along, against = (
        xi * np.exp(side * eta * np.sqrt(2 * hurst) * y - eta**2 * (grid * dt) ** (2 * hurst) / 2)
        for side in (1, -1)
    )
    returns = np.sqrt(along) * (rho * dw + np.sqrt(1 - rho**2) * other) - along * dt / 2

    strike, forwards, puts, rho = np.array(job.get("strike", []), ndmin=1), 0, 0, rho * (eta > 0)
    for v, w in ((along, dw), (against, -dw)):
        driven, variance = (terms.sum(axis=1, keepdims=True) for terms in (np.sqrt(v) * w, v * dt))
        forward = np.exp(rho * driven - rho**2 * variance / 2)
        forwards += forward[:, 0] / 2
        puts += (call_price(forward, strike, (1 - rho**2) * variance) - forward + strike) / 2
    return np.exp(from_zero(returns.cumsum(axis=1))), forwards, puts


def settled(job):
    t_end = job.get("t_end", np.max(job.get("maturity", 1)))
    fou = {"theta": 1, "mu": 0, "sigma": 1, "x0": 0}
    return {"process": "fgn", "precision": "f64", "seed": 0, "t_end": t_end, "maturity": t_end, **fou, **job}


def redraw(job):
    """All paths of a settled job."""
    dt = job["t_end"] / job["steps"]
    if job["process"] == "rbergomi":
        return bergomi(job, job["t_end"])[0]
    increments = noise(
        job["hurst"],
        job["steps"],
        job["count"],
        dt,
        job["seed"],
        job["theta"] * dt * (job["process"] == "fou"),
        job.get("ring"),
    )
    if job["process"] == "fgn":
        return increments
    if job["process"] == "fbm":
        return from_zero(increments.cumsum(axis=1))
    kept = np.exp(-job["theta"] * dt)
    pushes = from_zero(job["sigma"] * increments)
    pushes[:, 0] = job["x0"] - job["mu"]
    return job["mu"] + lfilter([1], [1, -kept], pushes)


def survival(paths, barriers):
    highest, lowest = (
        extreme.accumulate(paths.astype(float), axis=1) for extreme in (np.maximum, np.minimum)
    )
    return np.array([((highest < level) | (level < lowest)).mean(axis=0) for level in barriers])


def assert_columns(result, paths, tolerance):
    spread = paths.std(axis=0).max() or abs(paths).max()
    np.testing.assert_allclose(result["mean"], paths.mean(axis=0), rtol=tolerance, atol=tolerance * spread)
    np.testing.assert_allclose(result["variance"], paths.var(axis=0), rtol=0, atol=2 * tolerance * spread**2)


def assert_options(result, job, maturity):
    """Each maturity is drawn here as a job of its own, and its puts are means with weights."""
    tolerance, count, strike = TOLERANCE[job["precision"]], job["count"], np.array(job["strike"], ndmin=1)
    _, forwards, puts = bergomi(job, maturity)
    total = mean_variances(job, maturity).mean() * maturity
    spread = job["eta"] / 2 * maturity ** job["hurst"]
    regressed = count >= 32 and 2 * spread * job["rho"] * np.sqrt(total) <= min(np.exp(-4 * spread), 0.25)
    apart, tilt = (
        forwards - forwards.mean(),
        (forwards - 1) / (min(2 * np.sqrt(total), 1) + abs(forwards - 1)),
    )
    gains = regressed * (tilt - tilt.mean()) / (tilt @ apart or 1)
    weights = 1 - (forwards.sum() - count) * gains
    assert weights.min() > 0
    calls = np.maximum(weights @ puts / count + 1 - strike, np.maximum(1 - strike, 0))
    np.testing.assert_allclose(result["price"], calls, rtol=tolerance, atol=tolerance / 10)
    told = np.isfinite(result["implied_vol"])
    assert told.any() or count < 1000
    variance = result["implied_vol"] ** 2 * maturity
    np.testing.assert_allclose(call_price(1, strike, variance)[told], result["price"][told], atol=1e-13)
    if count > 2:
        rest = puts - np.outer(apart, gains @ puts)
        errors = rest.std(axis=0, ddof=1 + regressed) / np.sqrt(count)
        outer = puts + (strike >= 1) * (forwards[:, None] - strike)
        paths = np.minimum(count, ((calls - np.maximum(1 - strike, 0)) / errors) ** 2)
        paths = np.where(
            regressed | (strike < 1), np.minimum(paths, outer.sum(0) ** 2 / (outer**2).sum(0)), paths
        )
        doubt = 32 / np.maximum(paths, 32)
        errors += doubt * (errors + doubt * np.minimum(strike, 1) * min(3 * np.sqrt(total), 1) / count)
        np.testing.assert_allclose(result["price_error"], errors, rtol=10 * tolerance, atol=tolerance / 10)
        np.testing.assert_array_equal(told, paths > 32)


def assert_right(result, **given):
    """Takes the job as it was given. Survival is counted in the stored paths, so it needs them all."""
    job = settled(given)
    paths = redraw(job)
    tolerance, stored = TOLERANCE[job["precision"]], result["paths"]
    keep = job.get("keep", 0 if {"barrier", "strike"} & set(job) else job["count"])
    assert stored.dtype == REAL[job["precision"]]
    assert error(stored, paths[:keep]) < tolerance
    times = np.linspace(0, job["t_end"], job["steps"] + 1)
    np.testing.assert_allclose(result["time"], times[-paths.shape[1] :], rtol=1e-14)
    assert_columns(result, paths, tolerance)
    assert ("survival" in result) == ("mean_maximum" in result) == ("barrier" in job)
    assert ("price" in result) == ("strike" in job)
    if "barrier" in job:
        np.testing.assert_array_equal(result["survival"], survival(stored, job["barrier"]))
        assert error(result["mean_maximum"], np.maximum.accumulate(paths, axis=1).mean(axis=0)) < tolerance
    if "strike" in job:
        for row, maturity in enumerate(np.ravel(job["maturity"])):
            assert_options({name: result[name][row] for name in STATISTICS[-3:]}, job, maturity)


def launch(run, *options, ranks=1, each=None, **job):
    return run(write(run.place / "in.h5", workload="paths", **job), *options, ranks=ranks, each=each)


def solve(run, *options, ranks=1, each=None, **job):
    """Runs a job from a file, and checks all of its answer."""
    outcome = launch(run, *options, ranks=ranks, each=each, **job)
    assert_right(outcome.result, **job)
    assert not outcome.lines("warning")
    return outcome


def example(process, steps, count, **changes):
    """A job that stores every path and asks for all that the process offers."""
    extras = {
        "fgn": {"hurst": 0.8, "t_end": 3.0},
        "fbm": {"hurst": 0.35, "t_end": 2.0, "barrier": [0.75, -0.5, 2.0, -1.75, 0.0, 99.0]},
        "fou": {
            "hurst": 0.6,
            "theta": 2.5,
            "mu": -0.5,
            "sigma": 1.5,
            "x0": 1.0,
            "barrier": [1.25, -0.75, 0.5],
        },
        "rbergomi": {
            "hurst": 0.1,
            "eta": 1.5,
            "rho": -0.7,
            "xi": np.linspace(0.04, 0.09, steps),
            "barrier": [1.125, 0.875],
            "strike": [0.9, 1.0, 1.1],
            "maturity": np.array([(2 * steps + 2) // 3, steps, (steps + 4) // 5]) * 1.5 / steps,
        },
    }
    job = {"process": process, "steps": steps, "count": count, "keep": count, "seed": 2**40 + steps}
    return {**job, **extras[process], **changes}
