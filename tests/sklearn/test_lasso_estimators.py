import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.base import clone
from sklearn.model_selection import KFold
from sklearn.utils.estimator_checks import parametrize_with_checks

from gramfit import sklearn as ours
from sklearn import linear_model as theirs

TIGHT = {"tol": 1e-14, "max_iter": 100_000}


@pytest.fixture
def problem():
    rng = np.random.default_rng(0)
    X = rng.normal(1, 1, (120, 7)) + rng.normal(size=(120, 1))
    Y = X[:, :3] @ rng.normal(size=(3, 2)) + rng.normal(size=(120, 2))
    return X, Y, rng.uniform(0.2, 3, 120)


def assert_same_fit(one, other):
    assert_array_equal(one.coef_ == 0, other.coef_ == 0, strict=True)
    assert_allclose(one.coef_, other.coef_, rtol=1e-8)
    assert_allclose(one.intercept_, other.intercept_, rtol=1e-8)


@parametrize_with_checks([ours.Lasso(), ours.ElasticNet(), ours.LassoCV(), ours.ElasticNetCV()])
def test_estimator_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("name", ["Lasso", "ElasticNet"])
@pytest.mark.parametrize("positive", [False, True])
@pytest.mark.parametrize("targets", [0, slice(1), slice(None)])
def test_equals_scikit_learn(problem, name, positive, targets):
    X, Y, w = problem
    expected = getattr(theirs, name)(0.1, positive=positive, **TIGHT).fit(X, Y[:, targets], w)
    for rows in (X, sparse.csr_array(X)):
        fitted = getattr(ours, name)(0.1, positive=positive).fit(rows, Y[:, targets], w)
        assert_same_fit(fitted, expected)


def test_the_other_classes_take_positive(problem):
    X, Y, w = problem
    expected = theirs.LinearRegression(positive=True).fit(X, Y, w)
    assert_same_fit(ours.LinearRegression(positive=True).fit(X, Y, w), expected)
    chosen = ours.RidgeCV([1, 10, 100], positive=True, cv=4).fit(X, Y[:, 0])
    net = theirs.ElasticNet(chosen.alpha_ / 120, l1_ratio=1e-14, positive=True, **TIGHT)
    assert_same_fit(chosen, net.fit(X, Y[:, 0]))
    assert_same_fit(ours.Ridge(chosen.alpha_, positive=True).fit(X, Y[:, 0]), net)
    with pytest.raises(ValueError, match="any sign"):
        ours.RidgeCV(positive=True, cv="loo").fit(X, Y)


@pytest.mark.parametrize(
    ("name", "asked"),
    [
        ("LassoCV", {}),
        ("LassoCV", {"alphas": [0.01, 1, 0.1], "positive": True}),
        ("ElasticNetCV", {"l1_ratio": [0.2, 0.9], "alphas": 12, "eps": 0.01}),
    ],
)
def test_cross_validation_equals_scikit_learns(problem, name, asked):
    X, Y, _ = problem
    fitted = getattr(ours, name)(cv=KFold(4), **asked).fit(X, Y[:, 0])
    expected = getattr(theirs, name)(cv=KFold(4), **asked, **TIGHT).fit(X, Y[:, 0])
    assert_same_fit(fitted, expected)
    for result in ("alpha_", "alphas_", "mse_path_", *["l1_ratio_"] * ("l1_ratio" in asked)):
        assert_allclose(getattr(fitted, result), getattr(expected, result), rtol=1e-8, strict=True)


@pytest.mark.parametrize(
    "estimator",
    [ours.Lasso(0.1), ours.ElasticNet(0.1), ours.LassoCV(), ours.ElasticNetCV(positive=True)],
    ids=repr,
)
def test_partial_fit_is_exact(problem, estimator):
    X, Y, w = problem
    running = clone(estimator)
    for rows in np.s_[:20, 20:21, 21:]:
        running.partial_fit(X[rows], Y[rows, 0], w[rows])
    assert_same_fit(running, clone(estimator).fit(X, Y[:, 0], w))
