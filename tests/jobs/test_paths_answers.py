"""Paths against theory and published prices. Standard errors are taken across independent paths."""

import math

import numpy as np
import pytest
from fractional import call_price, example, launch, solve
from harness import memory
from scipy.integrate import quad


def draw(run, **job):
    return run(workload="paths", **job).result


def as_many_as(count, device):
    return count * (100 if device.backend == "cuda" else 1)


def assert_mean(samples, expected):
    """One sample a path."""
    assert abs(samples.mean() - expected) < 4 * samples.std(ddof=1) / np.sqrt(len(samples))


def second_moment(result):
    return result["variance"] + result["mean"] ** 2


def test_covariances_of_short_noise(device):
    paths = draw(device, hurst=0.9, steps=16, t_end=16, count=200_000, seed=1)["paths"]
    for lag, expected in enumerate([1, 0.741101, 0.630135, 0.579293]):
        assert_mean((paths[:, lag:] * paths[:, : 16 - lag]).mean(axis=1), expected)
    assert_mean(paths[:, 0] * paths[:, 15], (16**1.8 - 2 * 15**1.8 + 14**1.8) / 2)
    for shift in (0, 1, 15):
        assert_mean(paths[::2, 0] * paths[1::2, shift], 0)


def test_a_padded_motion_has_variance_one_at_time_one(device):
    count = as_many_as(20_000, device)
    result = draw(device, process="fbm", hurst=0.7, steps=1025, count=count, keep=0, precision="f32")
    assert result["time"][-1] == 1
    np.testing.assert_allclose(second_moment(result), result["time"] ** 1.4, rtol=4.5 * np.sqrt(2 / count))
    work = result["run@rate"] * (result["run@seconds_compute"] + result["run@seconds_comm"])
    assert (result["run@rate_unit"], work) == ("samples/s", pytest.approx(count * 1025))


@pytest.mark.parametrize("hurst", [0.01, 0.1, 0.5, 0.7, 0.9, 0.99])
@pytest.mark.parametrize(("steps", "count"), [(2**16, 64), (2**20, 12)])
def test_long_noise_in_f32_keeps_its_variance(device, hurst, steps, count):
    outcome = device(workload="paths", hurst=hurst, steps=steps, count=count, precision="f32", seed=3)
    paths = outcome.result["paths"]
    (outcome.folder / "result.h5").unlink()
    for values, expected in ((paths, 1), (np.diff(paths), 4 - 4**hurst)):
        assert_mean(np.square(values).mean(axis=1, dtype=float), expected * steps ** (-2 * hurst))


def test_a_random_walks_maximum_and_survival(device):
    """By Sparre Andersen's theorem, a symmetric walk stays below its start with chance C(2n, n) / 4^n."""
    count = as_many_as(60_000, device)
    result = draw(device, process="fbm", hurst=0.5, steps=1024, count=count, barrier=1e-20, precision="f32")
    assert result["mean_maximum"][-1] == pytest.approx(0.779873, abs=4 * 0.61 / np.sqrt(count))
    for n in (1, 2, 10, 1024):
        chance = math.comb(2 * n, n) / 4**n
        assert result["survival"][0, n] == pytest.approx(chance, abs=4 * np.sqrt(chance / count))


@pytest.mark.parametrize(
    ("kind", "hurst"), [("cpu", 0.3), ("cpu", 0.8), pytest.param("gpu", 0.7, marks=pytest.mark.gpu)]
)
def test_ornstein_uhlenbeck_settles(launcher, kind, hurst):
    device = launcher(kind)
    count = as_many_as(40_000, device)
    job = {"hurst": hurst, "steps": 512, "t_end": 10, "x0": 3, "count": count, "keep": 0, "precision": "f32"}
    result = draw(device, process="fou", **job)
    expected = hurst * math.gamma(2 * hurst)
    assert result["variance"][-1] == pytest.approx(expected, rel=1e-3 + 4 * np.sqrt(2 / count))
    np.testing.assert_allclose(result["mean"], 3 * np.exp(-result["time"]), atol=4.5 / np.sqrt(count))


@pytest.mark.parametrize(
    "changes",
    [{"theta": 0.0}, {"theta": 500.0}, {"sigma": 0.0, "barrier": [0.0, 2.0]}],
    ids=["no return", "instant return", "no noise"],
)
def test_ornstein_uhlenbeck_at_its_limits(cpu, changes):
    job = example("fou", 70, 1 if "sigma" in changes else 33, **changes)
    solve(cpu, **job)


def test_a_far_mean_costs_the_variance_no_digits(cpu):
    job = {"process": "fou", "hurst": 0.4, "steps": 50, "count": 501, "keep": 0, "precision": "f32"}
    far, near = (draw(cpu, **job, mu=level, x0=level)["variance"] for level in (1e6, 0))
    np.testing.assert_allclose(far, near, rtol=1e-5)


@pytest.mark.parametrize(
    ("model", "calls"),
    [
        ({"hurst": 0.07, "eta": 1.9, "rho": -0.9, "xi": 0.055225}, {1: 0.0791}),
        ({"hurst": 0.02, "eta": 0.4, "rho": -0.7, "xi": 0.1}, {0.8: 0.2412, 1: 0.1246, 1.2: 0.0570}),
    ],
)
def test_published_rough_bergomi_prices(device, model, calls):
    """Of Bayer, Ben Hammouda and Tempone."""
    count = as_many_as(40_000, device)
    job = {**model, "strike": list(calls), "steps": 500, "count": count, "precision": "f32"}
    result = launch(device, process="rbergomi", **job).result
    assert result["price"].shape == (1, len(calls))
    assert (abs(result["price"] - list(calls.values())) < 2e-4 + 3 * result["price_error"]).all()
    assert result["price_error"].max() < 0.1 / np.sqrt(count)
    assert abs(result["mean"][-1] - 1) < 4 * np.sqrt(result["variance"][-1] / count)


@pytest.mark.parametrize(
    ("kind", "rho"),
    [("cpu", 0.0), ("cpu", 1.0), ("cpu", -0.9), pytest.param("gpu", -0.6, marks=pytest.mark.gpu)],
)
def test_without_eta_prices_are_black_and_scholes(launcher, kind, rho):
    strike, maturity = np.array([0.6, 0.8, 1, 1.2, 1.3]), np.array([[0.02], [0.5], [2]])
    job = {"hurst": 0.1, "eta": 0.0, "rho": rho, "xi": 0.09, "steps": 20, "count": 50_000}
    result = launch(launcher(kind), process="rbergomi", strike=strike, maturity=maturity[:, 0], **job).result
    assert (
        abs(result["price"] - call_price(1, strike, 0.09 * maturity)) < 4 * result["price_error"] + 1e-13
    ).all()
    np.testing.assert_allclose(result["implied_vol"], 0.3, rtol=1e-9)


def test_prices_are_the_stored_paths_payoffs_with_less_noise(cpu):
    job = example("rbergomi", 30, 40_000, maturity=1.5)
    result = launch(cpu, **job).result
    ends = result["paths"][:, -1:]
    payoffs = np.maximum(ends - job["strike"], 0)
    plain_error = payoffs.std(axis=0) / np.sqrt(job["count"])
    assert (abs(result["price"] - payoffs.mean(axis=0)) < 4 * (plain_error + result["price_error"])).all()
    assert (result["price_error"] < 0.6 * plain_error).all()
    assert np.isfinite(result["implied_vol"]).all()


def test_the_smile_table_holds_the_result(cpu):
    """One path has no standard error, and tells no volatility."""
    job = {"hurst": 0.2, "eta": 1, "rho": -0.5, "xi": 0.04, "steps": 8, "count": 1}
    outcome = cpu(workload="paths", process="rbergomi", strike="1.1,1e9,0.9", maturity="2,0.5", **job)
    result = outcome.result
    assert (result["@t_end"], result["@keep"], result["@xi"]) == (2, 0, 0.04)
    assert np.isnan(result["price_error"]).all()
    assert np.isnan(result["implied_vol"]).all()
    header, *rows = (outcome.folder / "smile.csv").read_text().splitlines()
    assert header == "maturity,strike,price,price_error,implied_vol"
    assert rows[1].endswith(",,")
    columns = [np.repeat([2, 0.5], 3), [1.1, 1e9, 0.9] * 2, *(result[name] for name in header.split(",")[2:])]
    np.testing.assert_array_equal(np.genfromtxt(rows, delimiter=",").T, [np.ravel(c) for c in columns])


@pytest.mark.gpu
def test_a_billion_paths_need_little_memory(launcher):
    job = {"process": "fbm", "hurst": 0.7, "steps": 16, "count": "1e9", "keep": 0, "precision": "f32"}
    outcome = launcher("gpu")("--max-memory", "16M", workload="paths", **job)
    assert max(memory(outcome)) <= 2**24
    result = outcome.result
    np.testing.assert_allclose(result["mean"], 0, atol=4.5 / np.sqrt(1e9))
    np.testing.assert_allclose(second_moment(result), result["time"] ** 1.4, rtol=4.5 * np.sqrt(2 / 1e9))


ROUGH = {"process": "rbergomi", "hurst": 0.1, "eta": 1.9, "rho": -0.9, "xi": 0.04}


def test_a_short_maturity_is_as_accurate_as_it_is_alone(device):
    job = {**ROUGH, "steps": 100, "count": 50_000, "strike": "0.95,0.98,1,1.02"}
    together, alone = draw(device, **job, maturity="0.01,1"), draw(device, **job, maturity=0.01)
    np.testing.assert_allclose(together["implied_vol"][0], [0.292, 0.230, 0.185, 0.139], atol=0.004)
    np.testing.assert_allclose(together["price"][0], alone["price"][0], rtol=1e-12)


@pytest.mark.parametrize("seed", range(10))
def test_prices_are_convex_across_strike_one(device, seed):
    job = {**ROUGH, "steps": 100, "count": 50_000, "precision": "f32", "strike": "0.98,0.99,1,1.01,1.02"}
    gamma = np.diff(draw(device, **job, seed=seed)["price"][0], 2) / 1e-4
    np.testing.assert_allclose(gamma, [2.32, 2.45, 2.57], atol=0.05)


@pytest.mark.parametrize("seed", range(8))
def test_prices_are_convex_for_any_model(cpu, seed):
    random = np.random.default_rng(seed)
    job = {"hurst": random.uniform(0.02, 0.6), "eta": random.uniform(0, 4), "rho": random.uniform(-1, 0.4)}
    strike, count = np.sort(np.exp(random.normal(size=64))), int(10 ** random.uniform(1, 3.7))
    price = launch(
        cpu, **ROUGH | job, steps=12, count=count, strike=strike, maturity=np.geomspace(1e-3, 9, 20)
    ).result["price"]
    slopes = np.diff(price) / np.diff(strike)
    assert np.diff(slopes).min() > -1e-9
    assert -1 - 1e-9 < slopes.min() <= slopes.max() < 1e-9


def test_a_heavy_tail_does_not_lower_the_calls(device):
    job = {**ROUGH, "eta": 2.5, "rho": 0.7, "xi": 0.25, "t_end": 2, "steps": 250, "count": 50_000}
    result = draw(device, **job, strike="1,1.5")
    assert result["price_error"].max() < 1e-3
    assert (abs(result["price"] - [0.2288, 0.1565]) < 3e-4 + 3 * result["price_error"]).all()


def test_far_strikes_get_an_honest_error_and_no_volatility(device):
    job = {
        **ROUGH,
        "t_end": 0.02,
        "steps": 16,
        "precision": "f32",
        "strike": "0.6,0.8,0.85,0.9,1,1.03,1.06,1.2",
    }
    truth = draw(device, **job, count=2_000_000, seed=99)
    for seed in range(6):
        result = draw(device, **job, count=2000, seed=seed)
        assert (abs(result["price"] - truth["price"]) < 4 * result["price_error"]).all()
        assert np.isnan(result["implied_vol"][0, [0, 1, -1]]).all()
        assert np.nanmax(abs(result["implied_vol"] - truth["implied_vol"])) < 0.02


@pytest.mark.parametrize(
    ("hurst", "theta", "steps"),
    [(0.1, 25, 100), (0.5, 500, 100), (0.9, 40, 3), (0.01, 1e9, 2), (0.99, 3e3, 700), (0.3, 30, 1)],
)
def test_ornstein_uhlenbeck_is_exact_for_any_step(device, hurst, theta, steps):
    count = as_many_as(20_000 if steps > 100 else 200_000, device)
    result = draw(device, process="fou", hurst=hurst, theta=theta, steps=steps, count=count, keep=0)
    expected = math.gamma(2 * hurst + 1) / (2 * theta ** (2 * hurst))
    assert result["variance"][-1] == pytest.approx(expected, rel=4 * np.sqrt(2 / count))


@pytest.mark.parametrize("hurst", [0.2, 0.8])
def test_long_steps_of_ornstein_uhlenbeck_keep_its_memory(cpu, hurst):
    """The stationary covariance is the cosine transform of the spectral density."""
    paths = draw(cpu, process="fou", hurst=hurst, theta=2, t_end=12, steps=12, count=200_000)["paths"]
    for lag in (1, 3):
        head = quad(lambda w, s: w ** (1 - 2 * hurst) / (4 + w * w) * np.cos(w * s), 0, 1, (lag,))[0]
        tail = quad(lambda w: w ** (1 - 2 * hurst) / (4 + w * w), 1, np.inf, weight="cos", wvar=lag)[0]
        assert_mean(
            paths[:, -1] * paths[:, -1 - lag],
            math.gamma(2 * hurst + 1) * np.sin(np.pi * hurst) / np.pi * (head + tail),
        )


def test_a_mild_positive_rho_keeps_the_right_wing(cpu):
    job = {**ROUGH, "rho": 0.3, "t_end": 0.1, "steps": 32, "count": 100_000, "strike": "1.2,1.4"}
    result = draw(cpu, **job)
    np.testing.assert_allclose(result["price"][0], [7.01e-4, 7.06e-5], rtol=0.15)
    assert (result["price_error"] < 0.1 * result["price"]).all()
