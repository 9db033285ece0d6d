import numpy as np
import pytest
from sklearn.datasets import load_wine
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from fflib.sklearn import ForwardForwardClassifier


@parametrize_with_checks([ForwardForwardClassifier((30, 30), epochs=5)])
def test_scikit_learns_own_checks(estimator, check):
    check(estimator)


def test_it_learns_wine_in_a_pipeline_and_a_grid_search():
    X, y = load_wine(return_X_y=True)
    names = np.array(["red", "rosé", "white"])[y]
    pipeline = make_pipeline(StandardScaler(), ForwardForwardClassifier(random_state=0))
    grid = {"forwardforwardclassifier__widths": [(1,), (50, 50)]}
    search = GridSearchCV(pipeline, grid, cv=3).fit(X, names)
    assert search.best_index_ == 1
    assert search.best_score_ > 0.9
    assert set(search.predict(X)) == set(names)


def table():
    """Only the first feature, which an overlay would erase, says anything about the class."""
    X = np.random.default_rng(0).normal(size=(400, 5))
    return X, X[:, 0] > 0


@pytest.mark.parametrize("unit", [1e-6, 1, 1e6])
def test_the_first_feature_is_seen_in_any_unit(unit):
    X, y = table()
    fitted = ForwardForwardClassifier(epochs=10, random_state=0).fit(unit * X[:300], y[:300])
    assert fitted.score(unit * X[300:], y[300:]) > 0.85
    # Goodness alone agrees, so the hidden layers have learned and not just the read-out.
    slow = fitted.model_.predict(unit * X[300:] / fitted.scale_, "slow")
    assert (slow == y[300:]).mean() > 0.85


@pytest.mark.parametrize(
    "change",
    [{"widths": [9]}, {"epochs": 2}, {"batch_size": 50}, {"learning_rate": 0}, {"random_state": 1}],
    ids=lambda change: next(iter(change)),
)
def test_each_parameter_changes_the_result(change):
    X, y = table()
    estimator = ForwardForwardClassifier([8], epochs=1, random_state=0)
    before = estimator.fit(X, y).predict_proba(X)
    assert np.array_equal(estimator.fit(X, y).predict_proba(X), before)
    assert not np.allclose(estimator.set_params(**change).fit(X, y).predict_proba(X), before)


def test_the_defaults_learn_mnist(mnist):
    (X, y), (held, truth) = (
        (x.flatten(1).numpy(), y.numpy()) for x, y in (mnist.train, mnist.test)
    )
    fitted = ForwardForwardClassifier(random_state=0).fit(X[:3000], y[:3000])
    assert fitted.score(held, truth) > 0.92
