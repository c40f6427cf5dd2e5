"""Validation, variograms, geometries, drift, realisations and rasters."""

import numpy as np
import pytest
from harness import case, plot, public, write
from radial import FUNCTIONS, assert_close, distances, launch, leave_one_out, scattered, solve, solve_subset
from scipy.spatial.transform import Rotation
from scipy.special import gamma, kv

MODEL = {"sill": 0.59, "range": 897, "nugget": 0.05}
METHODS = [{}, {"neighbors": 155}, {"solver": "iterative", "tolerance": 1e-10}]


@pytest.fixture
def meuse():
    table = np.genfromtxt(public("meuse.txt"), delimiter=",", skip_header=1, usecols=(0, 1, 5, 7))
    return {"points": table[:, :2], "values": np.log(table[:, 2]), "queries": [[181180, 333740]]}, table[:, 3]


@pytest.mark.parametrize("ranks", [1, 3])
def test_the_meuse_s_variogram(cpu, meuse, ranks):
    result = launch(cpu, ranks=ranks, **meuse[0], variogram="fit").result
    assert (len(result["variogram/pairs"]), result["variogram/pairs"][0]) == (15, 57)
    assert result["variogram/gamma"][0] == pytest.approx(0.123448, abs=1e-6)
    assert result["@kernel"] == "spherical"
    assert [result["@nugget"], result["@sill"]] == pytest.approx([0.05066, 0.59061], abs=1e-5)
    assert result["@range"] == pytest.approx(897.0, abs=0.1)


@pytest.mark.parametrize("method", METHODS, ids=str)
@pytest.mark.parametrize(
    ("more", "estimate", "variance"),
    [("plain", 6.4998766, 0.3186776), ("anisotropy", 6.5574771, 0.3409391), ("drift", 7.0126903, 0.3272778)],
)
def test_the_meuse_s_kriging(device, meuse, method, more, estimate, variance):
    extras = {
        "anisotropy": {"anisotropy": [2, 45]},
        "drift": {"drift": np.sqrt(meuse[1]), "query_drift": [0.0]},
    }
    outcome = launch(device, **meuse[0], **MODEL, **method, **extras.get(more, {}), cross_validate=True)
    result = outcome.result
    assert not outcome.lines("warning")
    assert result["estimate"] == pytest.approx([estimate], abs=1e-7)
    if "solver" not in method:
        assert result["variance"] == pytest.approx([variance], abs=1e-7)
    if more == "plain":
        slack = 0.02 if "solver" in method else 1e-5
        assert result["validation@rmse"] == pytest.approx(0.3917495, rel=slack)
        assert result["validation@mean_squared_z"] == pytest.approx(0.82276, rel=slack)


def wells(count=70, dimensions=2, queries=20):
    random = np.random.default_rng(count)
    points = random.uniform(0, 10, (count, dimensions))
    values = np.sin(points[:, 0] / 2) + np.cos(points[:, -1] / 3) + random.normal(0, 0.2, count)
    return {"points": points, "values": values, "queries": random.uniform(0, 10, (queries, dimensions))}


@pytest.mark.parametrize(
    ("kind", "ranks", "more"),
    [
        case("cpu", 3, {}),
        case("standin", 2, {"neighbors": 12}),
        case("gpu", 2, {}),
        case("gpu", 1, {"neighbors": 12}),
    ],
)
def test_errors_are_those_of_really_leaving_out(launcher, kind, ranks, more):
    job = scattered(50, 2, 2) | {"smoothing": 0.1} | more
    result = launch(launcher(kind), ranks=ranks, **job, cross_validate=True).result
    others = distances(job["points"], job["points"]).argsort(axis=1)[:, 1 : more.get("neighbors", 50) + 1]
    errors = job["values"] - [
        solve_subset(job, rows, job["points"][[k]])[0][0] for k, rows in enumerate(others)
    ]
    assert_close(result["validation/error"], errors)
    assert_close(result["validation@rmse"], np.sqrt(np.mean(errors**2, axis=0)))
    assert "validation@mean_squared_z" not in result


@pytest.mark.parametrize("more", [{}, {"neighbors": 30}], ids=str)
def test_a_surface_that_is_worse_than_the_mean_says_so(cpu, more):
    job = wells(200) | more
    job["values"] = job["values"] / 5 + np.random.default_rng(1).normal(size=200)
    plain, tuned = launch(cpu, **job), launch(cpu, **job, smoothing="auto")
    assert "Leave-one-out RMSE" in plain.err
    assert f"spread is {job['values'].std(ddof=1):.4g}" in plain.err
    assert "smoothing=auto" in plain.lines("warning")[0]
    assert not tuned.lines("warning")


@pytest.mark.parametrize(
    ("ranks", "more"),
    [
        (2, {}),
        (1, {"solver": "iterative", "tolerance": 1e-9}),
        (1, {"kernel": "gaussian", "epsilon": "auto"}),
    ],
    ids=str,
)
def test_auto_smoothing_has_the_least_error(device, ranks, more):
    job = wells(40) | more
    result = launch(device, ranks=ranks, **job, smoothing="auto").result
    job |= {"smoothing": result["@smoothing"], "epsilon": result["@epsilon"]}
    assert_close(result["estimate"], solve_subset(job, slice(None), job["queries"])[0], 1e-6)
    assert leave_one_out(job) < 1.01 * min(
        leave_one_out(job | {"smoothing": other}) for other in np.geomspace(1e-3, 1e2, 16)
    )


@pytest.mark.parametrize("nu", [0.1, 0.5, 1, 2.7, 30])
def test_matern_is_bessel_s_function(device, nu):
    r = np.geomspace(1e-7, 200, 400)
    result = launch(
        device, points=[0.0], values=[1.0], queries=r, kernel="matern", nu=nu, epsilon=1, degree=-1
    ).result
    np.testing.assert_allclose(
        result["estimate"], 2 ** (1 - nu) / gamma(nu) * r**nu * kv(nu, r), rtol=0, atol=5e-13
    )


def test_the_date_line_is_one_place(device):
    random = np.random.default_rng(1)
    points = np.r_[
        random.uniform([-180, -80], [180, 80], (60, 2)), [[180, 10], [-180, 10], [30, 90], [200, 90]]
    ]
    values = np.r_[random.normal(size=60), 1, 3, 5, 5]
    queries = [[180, -20], [-180, -20], [540, -20], [0, -90], [77, -90], [180, 10]]
    result = launch(
        device, points=points, values=values, queries=queries, geometry="sphere", sill=1, range=5000
    ).result
    assert len(result["points"]) == 62
    assert len(set(result["estimate"][:3])) == len(set(result["estimate"][3:5])) == 1
    assert result["estimate"][5] == pytest.approx(2)


@pytest.mark.parametrize(
    ("kind", "ranks", "model"),
    [
        case("cpu", 2, {"kernel": "spherical", "nugget": 0.1}),
        case("cpu", 1, {"kernel": "matern", "nu": 0.3, "anisotropy": [3, 20], "neighbors": 12}),
        case("cpu", 1, {"kernel": "exponential", "degree": 1}),
        case("cpu", 1, {"kernel": "matern", "nu": 2.5, "range": 30}),
        case("cpu", 1, {"kernel": "gaussian", "range": 8, "nugget": 1e-6}),
        case("cpu", 1, {"kernel": "gaussian", "nugget": 0.05}),
        case("cpu", 1, {"kernel": "inverse_quadratic", "nugget": 0.05}),
        case("gpu", 2, {"kernel": "spherical", "nugget": 0.1}),
        case("gpu", 1, {"kernel": "matern", "neighbors": 12}),
    ],
)
def test_realisations_tend_to_the_kriging(launcher, kind, ranks, model):
    job, count = wells(25), 2000
    del job["queries"]
    result = launch(
        launcher(kind), ranks=ranks, **job | {"sill": 2, "range": 4} | model, grid=[6, 5], realisations=count
    ).result
    z = (result["realisation"] - result["estimate"]) / np.sqrt(result["variance"])
    assert z.shape == (count, 5, 6)
    assert abs(z.mean(axis=0)).max() < 4.5 / np.sqrt(count)
    assert abs(z.var(axis=0) - 1).max() < 4.5 * np.sqrt(2 / count)
    assert abs(z.var() - 1) < 0.035
    assert np.mean(z**4) == pytest.approx(3, abs=0.3)


def test_realisations_keep_the_data_and_the_covariance(cpu):
    job = wells(12) | {"queries": np.array([[5, 5], [5.3, 5], [5, 6]])}
    given = job | {
        "queries": np.r_[job["queries"], job["points"]],
        "sill": 1,
        "range": 3,
        "kernel": "exponential",
    }
    fields = launch(cpu, **given, realisations=4000, seed=1).result["realisation"]
    assert abs(fields[:, 3:] - job["values"]).max() < 1e-9
    shares = solve(job["points"], np.eye(12), job["queries"], "exponential", 1 / 3)[0]
    errors, places = np.c_[np.eye(3), -shares], given["queries"]
    wanted = errors @ FUNCTIONS["exponential"](distances(places, places) / 3) @ errors.T
    np.testing.assert_allclose(np.cov(fields[:, :3].T), wanted, atol=0.06 * wanted.max())
    few, other = (launch(cpu, **given, realisations=2, seed=seed).result["realisation"] for seed in (1, 2))
    assert_close(few, fields[:2])
    assert abs(other - few).max() > 0.01


@pytest.mark.parametrize("more", [{}, {"neighbors": 20}], ids=str)
def test_a_kriging_s_result_serves_as_a_fit_and_as_an_input(cpu, more):
    job = wells() | {"variogram": "fit", "anisotropy": [2, 30], "kernel": "matern", "nu": 1} | more
    job["points"][1] = job["points"][0]
    job |= {"drift": job["points"][:, 0] ** 2, "query_drift": job["queries"][:, 0] ** 2}
    first = launch(cpu, **job)
    path, where = (
        first.folder / "result.h5",
        {"queries": "in.h5:/queries", "query_drift": "in.h5:/query_drift"},
    )
    for outcome in (cpu(workload="rbf", fit=path, **where), cpu(path, **where)):
        assert not outcome.lines("warning")
        for name in ("estimate", "variance", "smoothing", "drift", "variogram/gamma"):
            assert_close(outcome.result[name], first.result[name])
    assert plot(first.folder, check=True)
    assert (first.folder / "variogram.png").exists()


def test_cells_are_in_the_data_s_units(cpu):
    job = {"points": [[103.0, 47], [298, 51], [180, 149]], "values": [1.0, 2, 3], "cell": 50}
    result = launch(cpu, **job).result
    assert (list(result["axis_1"]), list(result["axis_2"])) == ([100, 150, 200, 250, 300], [0, 50, 100, 150])
    result = launch(cpu, **job, bounds=[5, 120, 0, 100]).result
    assert (list(result["axis_1"]), list(result["axis_2"])) == ([5, 55, 105], [0, 50, 100])


def test_a_raster_of_ours_serves_as_drift(cpu, tmp_path):
    """It runs from north to south."""
    job = {name: wells()[name] for name in ("points", "values")} | {"cell": 2}
    drift = job["points"] @ [1, 3]
    plane = launch(cpu, **job | {"values": drift})
    write(tmp_path / "drift.h5", query_drift=plane.result["estimate"])
    sources = (plane.folder / "estimate.asc", "drift.h5")
    first, second = (
        launch(cpu, f"query_drift={source}", **job, drift=drift, sill=1, range=4).result for source in sources
    )
    assert_close(first["estimate"], second["estimate"])
    assert cpu("in.h5", f"query_drift={sources[0]}", "--save-input", "saved.h5").code == 0
    assert_close(cpu("saved.h5").result["estimate"], first["estimate"])
    masked = np.where(plane.result["estimate"] > 20, np.nan, plane.result["estimate"])
    result = launch(cpu, **job, drift=drift, query_drift=masked, sill=1, range=4).result
    for name in ("estimate", "variance"):
        assert_close(np.nan_to_num(result[name], nan=-1), np.where(np.isnan(masked), -1, first[name]))


@pytest.mark.parametrize(
    ("header", "advice"),
    [
        ("xllcorner -1\nyllcorner 1.001\ncellsize 2", None),
        ("xllcorner 0\nyllcorner 2\ncellsize 2", "grid=4,3 bounds=1,7,3,7"),
        ("xllcenter 0\nyllcenter 2\ndx 2\ndy 3", "grid=4,3 bounds=0,6,2,8"),
    ],
    ids=["alike", "shifted", "taller"],
)
def test_a_raster_of_drift_must_lie_on_the_grid(cpu, tmp_path, header, advice):
    (tmp_path / "map.asc").write_text(f"ncols 4\nnrows 3\n{header}\n9 8 7 6\n5 5 4 4\n0 1 2 3\n")
    points = wells()["points"]
    drift = points.prod(axis=1)
    write(tmp_path / "in.h5", workload="rbf", points=points, values=2 * drift, drift=drift, sill=1, range=4)
    outcome = cpu("in.h5", query_drift="map.asc", cell=2, bounds="0,6,2,6")
    if advice:
        outcome.assert_error("map.asc", "than grid=4,3 bounds=0,6,2,6", advice)
        outcome = cpu("in.h5", *advice.split(), query_drift="map.asc")
    assert_close(outcome.result["estimate"], 2 * np.array([[0, 1, 2, 3], [5, 5, 4, 4], [9, 8, 7, 6]]))


@pytest.mark.parametrize(
    ("more", "words"),
    [
        ({"sill": 1}, ["range", "variogram=fit"]),
        ({"sill": 1, "range": 2, "kernel": "cubic"}, ["no covariance"]),
        ({"sill": 1, "range": 2, "smoothing": 0.1}, ["smoothing", "nugget"]),
        ({"variogram": "fit", "cutoff": 1e-4}, ["0 bins", "cutoff"]),
        ({"variogram": "fit", "values": np.ones(70)}, ["vary"]),
        ({"realisations": 3}, ["covariance"]),
        ({"anisotropy": [0.5, 30]}, ["major range over the minor"]),
        ({"anisotropy": [2, 30, 4]}, ["RATIO,ANGLE in 2-D"]),
        ({"drift": np.arange(70)}, ["query_drift"]),
        ({"drift": np.arange(70), "query_drift": np.ones(7)}, ["[7]", "20 places"]),
        ({"drift": np.ones(70), "query_drift": np.ones(20)}, ["constant"]),
        ({"geometry": "sphere", "points": wells()["points"] * 18}, ["latitude", "row"]),
        ({"geometry": "sphere", "queries": [[0, 0], [10, 100]]}, ["latitude", "row 1"]),
        ({"cell": 1}, ["cell", "both"]),
    ],
    ids=lambda value: value[0] if isinstance(value, list) else "",
)
def test_mistakes_are_named(cpu, more, words):
    launch(cpu, **wells() | more).assert_error(*words)


@pytest.mark.peers
@pytest.mark.parametrize("where", [{"cell": 0.5}, {"grid": [7, 12]}], ids=str)
def test_gdal_places_the_raster(cpu, where):
    import rasterio

    job = wells()
    outcome = launch(cpu, points=job["points"] + [5e5, 7e6], values=job["values"], sill=1, range=4, **where)
    x, y = np.meshgrid(outcome.result["axis_1"], outcome.result["axis_2"])
    for name in ("estimate", "variance"):
        with rasterio.open(outcome.folder / f"{name}.asc") as raster:
            np.testing.assert_allclose(raster.read(1)[::-1], outcome.result[name], rtol=1e-6)
            np.testing.assert_allclose(raster.xy(0, 0), (x[-1, 0], y[-1, 0]), rtol=0, atol=1e-7)
            np.testing.assert_allclose(raster.xy(len(y) - 1, 3), (x[0, 3], y[0, 3]), rtol=0, atol=1e-7)


@pytest.mark.peers
def test_anisotropy_and_drift_agree_with_pykrige(cpu):
    """Its angle is anticlockwise from east, and its range is three of ours."""
    from pykrige.uk import UniversalKriging

    job = wells()
    drift, there = (np.sqrt(job[name].prod(axis=1)) for name in ("points", "queries"))
    model = {
        "kernel": "exponential",
        "sill": 1.5,
        "range": 2,
        "nugget": 0.1,
        "anisotropy": [3, 70],
        "degree": 1,
    }
    result = launch(cpu, **job, **model, drift=drift, query_drift=there).result
    theirs = UniversalKriging(
        *job["points"].T,
        job["values"],
        "exponential",
        {"psill": 1.5, "range": 6, "nugget": 0.1},
        anisotropy_scaling=3,
        anisotropy_angle=20,
        drift_terms=["regional_linear", "specified"],
        specified_drift=[drift],
    ).execute("points", *job["queries"].T, specified_drift_arrays=[there])
    assert_close(result["estimate"], np.asarray(theirs[0]))
    assert_close(result["variance"], np.asarray(theirs[1]))


@pytest.mark.peers
@pytest.mark.parametrize("name", ["solid", "sphere"])
def test_geometries_agree_with_gstools(cpu, name):
    """Its length is √ν of ours, it turns from east about fixed axes, and its latitude is first."""
    import gstools

    job, model = (
        wells(dimensions=3 if name == "solid" else 2),
        {"kernel": "matern", "nu": 0.8, "sill": 1.5, "nugget": 0.1},
    )
    if name == "solid":
        model |= {"range": 3, "anisotropy": [2, 60, 5, 25, 40]}
        turns = Rotation.from_euler("ZYX", [30, 25, 40], degrees=True).as_euler("zyx")
        shape = {"dim": 3, "anis": [1 / 2, 1 / 5], "angles": turns}
    else:
        job |= {key: (job[key] - 5) * [36, 17] for key in ("points", "queries")}
        model |= {"range": 2500, "geometry": "sphere"}
        shape = {"latlon": True, "geo_scale": 6371.0088}
    covariance = gstools.Matern(var=1.5, nugget=0.1, nu=0.8, len_scale=model["range"] * 0.8**0.5, **shape)
    order = slice(None, None, 1 if name == "solid" else -1)
    estimate, variance = gstools.krige.Ordinary(covariance, job["points"].T[order], job["values"])(
        job["queries"].T[order]
    )
    result = launch(cpu, **job, **model).result
    assert_close(result["estimate"], estimate)
    assert_close(result["variance"], variance)
