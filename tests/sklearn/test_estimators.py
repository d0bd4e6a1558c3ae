import pickle
import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, GroupKFold, KFold, ShuffleSplit, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.utils.estimator_checks import (
    check_dataframe_column_names_consistency,
    parametrize_with_checks,
)

from gramfit.sklearn import LinearRegression, Ridge, RidgeCV
from sklearn import linear_model

ALPHAS = np.geomspace(0.01, 1000, 11)


@pytest.fixture
def problem():
    rng = np.random.default_rng(0)
    X = rng.normal(3, [1, 2, 0.5, 4], (120, 4))
    Y = X @ rng.normal(size=(4, 3)) + rng.normal(0, [1, 5, 30], (120, 3))
    return X, Y, rng.uniform(0.2, 3, 120)


def assert_same_fit(ours, theirs):
    assert ours.coef_.shape == theirs.coef_.shape
    assert_allclose(ours.coef_, theirs.coef_, rtol=1e-9, atol=1e-11)
    assert_allclose(ours.intercept_, theirs.intercept_, rtol=1e-9, atol=1e-11)


@parametrize_with_checks([LinearRegression(), Ridge(), RidgeCV(), RidgeCV(None, cv=3)])
def test_estimator_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("kind", [LinearRegression, Ridge, RidgeCV])
def test_column_names_are_checked(kind):
    check_dataframe_column_names_consistency(kind.__name__, kind())


@pytest.mark.parametrize("name", ["LinearRegression", "Ridge"])
@pytest.mark.parametrize("intercept", [True, False])
@pytest.mark.parametrize("weighted", [True, False])
@pytest.mark.parametrize("targets", [0, slice(1), slice(None)])
def test_equals_scikit_learn(problem, name, intercept, weighted, targets):
    X, Y, w = problem
    arguments = X, Y[:, targets], w if weighted else None
    ours = globals()[name](fit_intercept=intercept).fit(*arguments)
    theirs = getattr(linear_model, name)(fit_intercept=intercept).fit(*arguments)
    assert_same_fit(ours, theirs)
    assert_allclose(ours.predict(X), theirs.predict(X), rtol=1e-9)


def test_a_penalty_for_each_target(problem):
    X, Y, _ = problem
    assert_same_fit(Ridge([1, 0, 100]).fit(X, Y), linear_model.Ridge([1, 0, 100]).fit(X, Y))
    with pytest.raises(ValueError, match="alpha must be a number, or 3"):
        Ridge([1, 2]).fit(X, Y)


@pytest.mark.parametrize("rows", [8, 120])
def test_redundant_columns_get_the_shortest_coefficients(problem, rows):
    X, Y, _ = problem
    X = np.column_stack((X, X[:, 0] + X[:, 1], np.ones(120), X**2))[:rows]
    ours = LinearRegression().fit(X, Y[:rows, 0])
    assert_same_fit(ours, linear_model.LinearRegression().fit(X, Y[:rows, 0]))
    assert {"x4", "x5"} <= set(ours.model_.aliased)


def test_model_has_the_statistics_and_the_names(problem):
    X, Y, w = problem
    model = LinearRegression().fit(pd.DataFrame(X, columns=list("abcy")), Y[:, 0], w).model_
    assert model.names == ["Intercept", "a", "b", "c", "y"]
    assert_allclose(model.se, sm.WLS(Y[:, 0], sm.add_constant(X), w).fit().bse)
    assert list(Ridge().fit(X, Y).model_) == ["y0", "y1", "y2"]


@pytest.mark.parametrize("make", [pd.DataFrame, pl.DataFrame])
def test_frames_of_mixed_types(problem, make):
    X, Y, _ = problem
    columns = {"a": X[:, 0], "b": X[:, 1].astype(int), "c": X[:, 2] > 3, "d": X[:, 3] > -99}
    matrix = np.column_stack(list(columns.values()))
    ours, theirs = Ridge().fit(make(columns), Y), linear_model.Ridge().fit(matrix, Y)
    assert_same_fit(ours, theirs)
    assert_allclose(ours.predict(make(columns)), theirs.predict(matrix))


@pytest.mark.parametrize("estimator", [LinearRegression(), Ridge(3), RidgeCV(ALPHAS, cv=4)])
@pytest.mark.parametrize("weighted_parts", ["", "012", "0", "1"])
@pytest.mark.parametrize("make", [np.asarray, lambda X: pd.DataFrame(X, columns=list("abcd"))])
def test_partial_fit_is_exact(problem, estimator, weighted_parts, make):
    X, Y, w = problem
    pieces = type(estimator)(**estimator.get_params())
    for number, rows in enumerate(np.split(np.arange(120), [30, 31])):
        if str(number) not in weighted_parts:
            w[rows] = 1
        pieces.partial_fit(
            make(X[rows]), Y[rows], w[rows] if str(number) in weighted_parts else None
        )
        pieces = pickle.loads(pickle.dumps(pieces))
    assert_same_fit(pieces, type(estimator)(**estimator.get_params()).fit(X, Y, w))


def test_a_failed_call_leaves_no_half_state(problem):
    X, Y, _ = problem
    estimator = Ridge().fit(X[:60], Y[:60])
    with pytest.raises(ValueError, match="NaN"):
        estimator.partial_fit(X[60:] * [1, 1, 1, np.nan], Y[60:])
    assert_same_fit(estimator.partial_fit(X[60:], Y[60:]), linear_model.Ridge().fit(X, Y))
    with pytest.raises(ValueError, match="NaN"):
        estimator.fit(X[:, :2] * np.nan, Y)
    with pytest.raises(NotFittedError):
        estimator.predict(X[:, :2])


@pytest.mark.parametrize("per_target", [False, True])
@pytest.mark.parametrize("intercept", [False, True])
@pytest.mark.parametrize("rows", [4, 120])
def test_leave_one_out_equals_scikit_learn(problem, per_target, intercept, rows):
    X, Y, w = (each[:rows] for each in problem)
    options = {"alpha_per_target": per_target, "fit_intercept": intercept}
    ours = RidgeCV(ALPHAS, cv="loo", **options).fit(X, Y, w / w.mean())
    theirs = linear_model.RidgeCV(ALPHAS, **options).fit(X, Y, w / w.mean())
    assert_allclose(ours.alpha_, theirs.alpha_)
    assert_allclose(ours.best_score_, theirs.best_score_)
    assert_same_fit(ours, theirs)


def test_generalised_cross_validation_is_near_leave_one_out(problem):
    X, Y, _ = problem
    theirs = linear_model.RidgeCV(ALPHAS, store_cv_results=True).fit(X, Y)
    assert_allclose(RidgeCV(ALPHAS).fit(X, Y).mse_path_, theirs.cv_results_.mean((0, 1)), rtol=0.01)


@pytest.mark.parametrize("cv", [KFold(4, shuffle=True, random_state=1), GroupKFold(3)])
def test_a_splitter_gives_the_errors_of_refits(problem, cv):
    X, Y, _ = problem
    groups = np.arange(120) % 7 if isinstance(cv, GroupKFold) else None
    fits = (cross_val_predict(linear_model.Ridge(a), X, Y, cv=cv, groups=groups) for a in ALPHAS)
    expected = [np.mean((Y - fit) ** 2) for fit in fits]
    assert_allclose(RidgeCV(ALPHAS, cv=cv).fit(X, Y, groups=groups).mse_path_, expected)


def test_splits_that_are_not_folds_are_refused(problem):
    with pytest.raises(ValueError, match="each row exactly once"):
        RidgeCV(cv=ShuffleSplit(5, random_state=0)).fit(*problem[:2])


def test_folds_cannot_be_asked_for_late(problem):
    estimator = RidgeCV().fit(*problem[:2]).set_params(cv=3)
    with pytest.raises(ValueError, match="kept by fold"):
        estimator.partial_fit(*problem[:2])


def test_pipeline_and_grid_search(problem):
    X, Y, _ = problem
    ours, theirs = (
        GridSearchCV(make_pipeline(StandardScaler(), ridge), {"ridge__alpha": ALPHAS[::3]}, cv=3)
        for ridge in (Ridge(), linear_model.Ridge())
    )
    scores = [each.fit(X, Y[:, 1]).cv_results_["mean_test_score"] for each in (ours, theirs)]
    assert_allclose(*scores)
    alone = Ridge(ours.best_params_["ridge__alpha"], standardize=True).fit(X, Y[:, 1])
    assert_allclose(alone.predict(X), theirs.predict(X))


def test_sparse_columns_from_an_encoder():
    rng = np.random.default_rng(1)
    codes = rng.integers(60, size=(40_000, 1))
    y = np.sin(codes[:, 0]) + rng.normal(size=len(codes))
    pipeline = make_pipeline(OneHotEncoder(), LinearRegression()).fit(codes, y)
    assert sparse.issparse(pipeline[0].transform(codes))
    means = np.bincount(codes[:, 0], y) / np.bincount(codes[:, 0])
    assert_allclose(pipeline.predict(codes), means[codes[:, 0]], atol=1e-12)


@pytest.mark.filterwarnings("ignore:X does not have valid feature names")
@pytest.mark.parametrize("estimator", [LinearRegression(), Ridge(), RidgeCV(cv=3)], ids=repr)
def test_sparse_rows_may_follow_a_frame(estimator):
    X = sparse.random_array((2000, 60), density=0.05, format="csr", rng=2)
    y = X @ np.arange(60) + np.random.default_rng(2).normal(size=2000)
    frame = pd.DataFrame(X.toarray()).add_prefix("c")
    expected = estimator.fit(frame, y).predict(frame)
    estimator.fit(frame[:900], y[:900]).partial_fit(X[900:], y[900:])
    assert_allclose(estimator.predict(X), expected, atol=1e-10)
    assert_allclose(estimator.fit(X, y).predict(X), expected, atol=1e-10)
    X.data[X.indptr[1500]] = np.nan
    for call in (estimator.predict, lambda rows: estimator.fit(rows, y)):
        with pytest.raises(ValueError, match="contains NaN"):
            call(X)


@pytest.mark.parametrize("form", ["float32", "strided", "frame"])
def test_a_large_input_is_not_copied(form):
    X = np.random.default_rng(0).random((200_000, 16), dtype=np.float32)
    y = X[:, 0] + X[:, 1] ** 2
    frame = pd.DataFrame({f"c{j}": X[:, j].astype(["f4", "f8"][j % 2]) for j in range(16)})
    given = {"float32": X, "strided": X[:, ::2], "frame": frame}[form]
    RidgeCV().fit(given[:100], y[:100])
    tracemalloc.start()
    RidgeCV().fit(given, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < X.nbytes / 20


@pytest.mark.parametrize("estimator", [LinearRegression(), Ridge(0.0), RidgeCV([0.0], cv=3)])
@pytest.mark.parametrize(
    "names",
    [
        ["Unnamed: 0", "b", "c", "d"],
        ["", "b", "c", "d"],
        ["", "Unnamed: 0", "c", "d"],
        ["(weights)", "(fold)", "(group)", "(cluster)"],
        ["y", "(y)", "Y", "Intercept"],
        ["x1", "x0", "a b", "a:b"],
    ],
)
def test_every_column_is_a_feature_whatever_its_name(problem, estimator, names):
    X, y = problem[0], problem[1][:, 0]
    frame, weights = pd.DataFrame(X, columns=names), np.repeat([1.0, 2.0], 60)
    estimator.fit(frame[:60], y[:60]).partial_fit(frame[60:], y[60:], weights[60:])
    expected = linear_model.LinearRegression().fit(X, y, weights)
    assert_allclose(estimator.coef_, expected.coef_)
    assert_allclose(estimator.predict(frame), expected.predict(X))


def test_the_model_keeps_the_name_of_an_unnamed_column(problem):
    frame = pd.DataFrame(problem[0], columns=["Unnamed: 0", "b", "c", "d"])
    fitted = LinearRegression().fit(frame, problem[1][:, 0])
    assert_allclose(fitted.model_.predict(frame), fitted.predict(frame))
