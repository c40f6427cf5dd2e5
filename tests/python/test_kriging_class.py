"""simgpu.Kriging, beside PyKrige and inside scikit-learn."""

import pickle

import numpy as np
import pytest
import simgpu
from pykrige.ok import OrdinaryKriging
from sklearn.model_selection import GridSearchCV, cross_val_score

RANDOM = np.random.default_rng(1)
X, PLACES = RANDOM.uniform(0, 10, (120, 2)), RANDOM.uniform(0, 10, (15, 2))
Y = np.sin(X[:, 0]) + np.cos(X[:, 1]) + RANDOM.normal(0, 0.2, len(X))


def test_it_predicts_as_pykrige_does():
    model = pickle.loads(pickle.dumps(simgpu.Kriging(cross_validate=True).fit(X, Y)))
    found = {"psill": model.sill_, "range": model.range_, "nugget": model.nugget_}
    estimate, variance = OrdinaryKriging(*X.T, Y, "spherical", found).execute("points", *PLACES.T)
    np.testing.assert_allclose(
        model.predict(PLACES, return_std=True), [estimate, np.sqrt(variance)], atol=1e-9
    )
    assert model.validation_["rmse"] == pytest.approx(np.sqrt(np.mean(model.validation_["error"] ** 2)))
    job = simgpu.run("rbf", points=X, values=Y, variogram="fit")
    np.testing.assert_array_equal(model.variogram_["gamma"], job["variogram/gamma"])
    assert "spherical" in simgpu.plot(job).axes[0].get_legend().get_texts()[1].get_text()


@pytest.mark.parametrize("neighbors", [None, 20])
def test_samples_with_a_drift_tend_to_the_prediction(neighbors):
    model = simgpu.Kriging("exponential", 1, 2, 0.05, neighbors=neighbors).fit(
        X, Y + X[:, 0] ** 2, drift=X[:, 0] ** 2
    )
    there = {"drift": PLACES[:, 0] ** 2}
    estimate, error = model.predict(PLACES, return_std=True, **there)
    z = (model.sample(PLACES, 600, **there).T - estimate) / error
    assert abs(estimate - there["drift"]).max() < 3
    assert abs(z.mean()) < 0.05
    assert z.std() == pytest.approx(1, abs=0.04)
    with pytest.raises(ValueError, match="drift"):
        model.predict(PLACES)


def test_a_named_marker_is_a_gap_in_memory_too():
    assert len(simgpu.run("rbf", points=X, values=np.r_[-9999, Y[1:]], missing=-9999)["values"]) == len(X) - 1


def test_scikit_learn_takes_it():
    assert cross_val_score(simgpu.Kriging("matern"), X, Y).min() > 0.7
    search = GridSearchCV(simgpu.Kriging(sill=1, nugget=0.04), {"range": [0.01, 4]}).fit(X, Y)
    assert search.best_params_ == {"range": 4}


def test_an_interpolator_chooses_its_smoothing():
    fit = simgpu.RBFInterpolator(X, Y, smoothing="auto")
    same = simgpu.RBFInterpolator(X, Y, smoothing=fit.read("smoothing")[0])
    np.testing.assert_allclose(fit(PLACES), same(PLACES), atol=1e-10)


@pytest.mark.parametrize("kernel", ["spherical", "matern"])
def test_it_is_drawn_as_its_job_is(kernel):
    model = simgpu.Kriging(kernel)
    with pytest.raises(ValueError, match="not fitted"):
        simgpu.plot(model)
    job = simgpu.run("rbf", points=X, values=Y, variogram="fit", kernel=kernel)
    ours, jobs = (simgpu.plot(source).axes[0] for source in (model.fit(X, Y), job))
    assert ours.lines[0].get_label() == jobs.lines[0].get_label()
    np.testing.assert_array_equal(ours.lines[0].get_xydata(), jobs.lines[0].get_xydata())
    np.testing.assert_array_equal(ours.collections[0].get_offsets(), jobs.collections[0].get_offsets())
    with pytest.raises(TypeError, match="not ndarray"):
        simgpu.plot(X)
