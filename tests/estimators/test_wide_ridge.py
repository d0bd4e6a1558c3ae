"""Ridge with more columns than rows, which works from a copy of the rows and not their sums."""

import pickle
from fractions import Fraction

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

import gramfit as gf
from exact import invert
from gramfit.estimators.penalized.stored import StoredSample
from gramfit.sklearn import Ridge, RidgeCV
from sklearn import linear_model

WIDTH, PAST_THE_LIMIT = 300, 10_050


def problem(rows=24, columns=WIDTH):
    rng = np.random.default_rng(0)
    X = rng.integers(-50, 50, (rows, columns)).astype(float)
    return X, X[:, :9].sum(axis=1) + rng.integers(-20, 20, rows), rng.integers(1, 9, rows) / 4


def whole(values):
    return np.vectorize(int, otypes=[object])(values)


def exact_ridge(X, y, alpha, weights):
    """Coefficients, SSE and the hat matrix's trace in fractions, for X of whole numbers."""
    X, count = whole(X), len(y)
    penalties = np.array([Fraction(alpha) / Fraction(weight) for weight in weights])
    system = np.full((count + 1, count + 1), Fraction(1))
    system[:-1, :-1], system[-1, -1] = X @ X.T + np.diag(penalties), 0
    inverse = invert(system + Fraction(0))
    *dual, intercept = inverse[:, :-1] @ whole(y)
    unit = np.lcm.reduce([value.denominator for value in dual], dtype=object)
    slopes = whole(np.array(dual) * unit) @ X / unit
    sse = Fraction(alpha) * (penalties * dual) @ dual
    df = count - penalties @ inverse.diagonal()[:-1]
    return np.array([intercept, *slopes], dtype=float), float(sse), float(df)


def designs():
    X = problem(18)[0]
    rng = np.random.default_rng(1)
    return {
        "plain": X,
        "repeated rows": np.r_[X[:15], X[:3]],
        "low rank": X[:, :4] @ X[:4],
        "timestamps": X + 1.7e9,
        "mostly zeros": (X > 47) * 1.0,
        "one large column": X * np.r_[2.0**30, np.ones(WIDTH - 1)],
        "a few huge columns": X * np.r_[2.0 ** rng.integers(30, 80, 5), np.ones(WIDTH - 5)],
    }


@pytest.mark.parametrize("name", designs())
@pytest.mark.parametrize("alpha", [2.0**-20, 4096.0])
def test_equals_exact_arithmetic(name, alpha):
    X, (_, y, weights) = designs()[name], problem(18)
    coef, sse, df = exact_ridge(X, y, alpha, weights)
    model = gf.fit(X, y, alpha=alpha, weights=weights)
    path = gf.ridge_path(X, y, alphas=[alpha], weights=weights)
    assert isinstance(model._estimate.sample, StoredSample)
    sizes = np.r_[1, X.std(axis=0)]
    for found in (model.coef, path.coef[0]):
        assert np.abs((found - coef) * sizes).max() < 1e-12 * np.abs(coef * sizes).max()
    assert_allclose([model.sse, path.sse[0]], sse, rtol=1e-10, atol=1e-25 * model.sst)
    assert_allclose([model.df_model + 1, path.df[0]], df, rtol=1e-11)


@pytest.mark.parametrize("largest", [1.0, 2.0**80])
def test_more_columns_than_sums_can_have(largest):
    X, y, weights = problem(8, PAST_THE_LIMIT)
    X[:, 7] *= largest
    coef, sse, df = exact_ridge(X, y, 2.0**20, weights)
    model = gf.fit(X, y, alpha=2.0**20, weights=weights)
    assert_allclose(model.coef, coef, rtol=1e-9)
    assert_allclose([model.sse, model.df_model + 1], [sse, df], rtol=1e-11)
    assert_allclose(model.predict(X), coef[0] + X @ coef[1:], rtol=1e-10)
    assert_allclose(model.score(X, y, weights=weights).mse, sse / weights.sum())
    assert "8 rows used" in model.summary()
    assert model.refit(alpha="gcv").alpha == gf.ridge_path(model).alpha


def test_what_needs_too_many_sums_is_refused(tmp_path):
    X, y, _ = problem(8, PAST_THE_LIMIT)
    model = gf.fit(X, y, alpha=1)
    for needs_sums in (
        lambda: model.save(tmp_path / "model.json"),
        lambda: pickle.dumps(model),
        lambda: model.refit(alpha=0),
        model.accumulator,
        lambda: gf.fit(X, y),
        lambda: gf.fit(X, y, alpha=1, by=np.arange(8) % 2),
    ):
        with pytest.raises(gf.DataError, match=r"limit is 10,?000"):
            needs_sums()
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("alpha", [3.0, "gcv", "cv"])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"intercept": False},
        {"standardize": True},
        {"standardize": True, "intercept": False},
        {"standardize": True, "penalize_intercept": True},
        {"weight_kind": "frequency", "seed": 3},
    ],
)
def test_equals_the_fit_from_sums(alpha, options):
    X, y, weights = problem(40)
    X[:, 5], X[:, 6], X[3, 9], weights[8] = 0.1, 0, np.nan, 0
    given = {"weights": 4 * weights, "missing": "drop", "folds": 4}
    solving = {"alpha": alpha}
    for name, value in options.items():
        (solving if name in ("standardize", "penalize_intercept") else given)[name] = value
    if isinstance(alpha, str):
        solving["alphas"] = np.geomspace(1, 1e7, 15)
    model = gf.fit(X, y, **given, **solving)
    weights = given.pop("weights")
    summed = gf.Accumulator(**given).update(X, y, weights=weights).fit(**solving)
    for name in ("alpha", "coef", "sse", "sst", "df_resid", "aic", "n", "n_dropped", "rank"):
        assert_allclose(getattr(model, name), getattr(summed, name), 1e-8, 1e-12, err_msg=name)
    assert model.notes == summed.notes
    assert_allclose(model.predict(X), summed.predict(X), rtol=1e-10)
    paths = gf.ridge_path(model), gf.ridge_path(summed)
    for name in ("df", "gcv", "cv", "cv_se"):
        assert_allclose(*(getattr(path, name) for path in paths), rtol=1e-8)
    assert_allclose(gf.bias_variance(model).variance, gf.bias_variance(summed).variance)


def test_tables_formulas_and_several_responses():
    X, y, _ = problem()
    folds = np.array(list("pqr") * 8)
    frame = pd.DataFrame(X).add_prefix("x").assign(y=y, fold=folds)
    expected = gf.Accumulator().update(X, y, folds=folds).fit(alpha="cv")
    pieces = pa.concat_tables(map(pa.Table.from_pandas, (frame[:5], frame[5:])))
    for table in (frame, pieces):
        model = gf.lm("y ~ .", table, alpha="cv", folds="fold")
        assert_allclose(model.coef, expected.coef, rtol=1e-9)
        assert_allclose(model.accumulator().fit(alpha="cv").coef, expected.coef, rtol=1e-9)
    fewer = gf.lm("y ~ x1 + x2", frame, alpha="gcv")
    assert_allclose(model.refit("y ~ x1 + x2", alpha="gcv").coef, fewer.coef)
    both = gf.fit(X.astype(np.float32), np.c_[y, X[:, 0] % 7], alpha="gcv")
    for model, response in zip(both.values(), (y, X[:, 0] % 7), strict=True):
        assert_allclose(model.coef, gf.fit(X, response, alpha="gcv").coef)


def test_saving_and_adding_rows_use_sums_of_the_rows_as_they_were(tmp_path):
    X, y, _ = problem()
    given = X.copy()
    model = gf.fit(given, y, alpha=5)
    given[:] = 0
    model.save(tmp_path / "model.json")
    for twin in (gf.load(tmp_path / "model.json"), pickle.loads(pickle.dumps(model))):
        assert type(twin._estimate.sample) is not StoredSample
        assert_array_equal(twin.coef, model.coef)
        assert_allclose(twin.sse, model.sse)
    grown = model.accumulator().update(X[:5] + 1, y[:5]).fit(alpha=5)
    assert_allclose(grown.coef, gf.fit(np.r_[X, X[:5] + 1], np.r_[y, y[:5]], alpha=5).coef)
    assert_array_equal(model.refit(alpha=0).coef, gf.fit(X, y).coef)


def test_diagnostics_and_plots_equal_those_from_sums():
    X, y, _ = problem()
    model, summed = gf.fit(X, y, alpha=1e5), gf.Accumulator().update(X, y).fit(alpha=1e5)
    assert str(model.diagnose(X, y)) == str(summed.diagnose(X, y))
    assert str(model) == str(summed)
    assert model.to_dict()["cov"] == summed.to_dict()["cov"]
    assert_array_equal(model.vif(), summed.vif())
    assert len(model.plot(X, y).axes) == len(summed.plot(X, y).axes)


def test_a_sparse_matrix_equals_the_dense_one():
    X, y, _ = problem()
    X[X < 30] = 0
    assert_array_equal(Ridge().fit(sparse.csr_array(X), y).coef_, Ridge().fit(X, y).coef_)


def test_threads_change_no_bit():
    X, y, _ = problem(150, 2000)
    one, three = (gf.fit(X / 7, y, alpha="cv", threads=count) for count in (1, 3))
    assert_array_equal([one.alpha, one.sse, *one.coef], [three.alpha, three.sse, *three.coef])


@pytest.mark.parametrize(
    ("value", "message"),
    [(np.nan, "row 3, column 'x7'.*missing"), (np.inf, "infinite"), (1e200, "too large")],
)
def test_bad_values_are_refused(value, message):
    X, y, _ = problem()
    X[3, 7] = value
    with pytest.raises(gf.DataError, match=message):
        gf.fit(X, y, alpha=1)


def test_bad_rows_are_refused():
    X, y, weights = problem()
    with pytest.raises(gf.DataError, match="0 or more"):
        gf.fit(X, y, alpha=1, weights=-weights)
    with pytest.raises(gf.DataError, match="no rows are left"):
        gf.fit(X, y, alpha=1, weights=0 * weights)
    X, y = np.abs(X), np.abs(y)
    with pytest.raises(gf.DataError, match="totals"):
        gf.fit(np.r_[X, [X.sum(axis=0)]], np.r_[y, y.sum()], alpha=1)


@pytest.mark.parametrize("columns", [WIDTH, PAST_THE_LIMIT])
def test_the_scikit_learn_classes(columns):
    X, y, weights = problem(20, columns)
    alphas = np.geomspace(1e3, 1e8, 6)
    for ours, theirs in (
        (Ridge(1e4), linear_model.Ridge(1e4, solver="svd")),
        (RidgeCV(alphas, cv="loo"), linear_model.RidgeCV(alphas)),
    ):
        twin = pickle.loads(pickle.dumps(ours.fit(X, y, weights)))
        theirs.fit(X, y, weights)
        assert_allclose(ours.coef_, theirs.coef_, atol=1e-12)
        assert_allclose(twin.predict(X + 1), theirs.predict(X + 1))
    first = Ridge(1e4).fit(X[:9], y[:9])
    for started in (first, pickle.loads(pickle.dumps(first))):
        if columns == WIDTH:
            assert_allclose(started.partial_fit(X[9:], y[9:]).coef_, Ridge(1e4).fit(X, y).coef_)
        else:
            with pytest.raises(gf.DataError, match=r"limit is 10,?000"):
                started.partial_fit(X[9:], y[9:])


def sparse_problem(rows=20):
    """Most columns are empty or have one value, a few are full, and one has a large offset."""
    rng = np.random.default_rng(2)
    X = np.zeros((rows, PAST_THE_LIMIT))
    X[rng.integers(rows, size=300), rng.integers(PAST_THE_LIMIT, size=300)] = rng.integers(
        -9, 9, 300
    )
    X[:, :3] = rng.integers(-5, 5, (rows, 3)) + np.array([0, 0, 1.7e9])
    return X, *problem(rows)[1:]


@pytest.mark.parametrize("alpha", [2.0**-30, 16.0])
@pytest.mark.parametrize("full_columns", [0, 3])
def test_a_sparse_matrix_past_the_limit_equals_exact_arithmetic(alpha, full_columns):
    X, y, weights = sparse_problem()
    X[:, full_columns:3] = 0
    used = np.r_[True, X.any(axis=0)]
    coef, sse, df = exact_ridge(X[:, used[1:]], y, alpha, weights)
    model = gf.fit(sparse.csr_array(X), y, alpha=alpha, weights=weights)
    assert_allclose(model.coef[used], coef, rtol=1e-10, atol=1e-12)
    assert not model.coef[~used].any()
    assert_allclose([model.sse, model.df_model + 1], [sse, df], rtol=1e-9, atol=1e-12)


@pytest.mark.parametrize(
    "options",
    [
        {"alpha": 2, "intercept": False},
        {"alpha": 2, "standardize": True},
        {"alpha": 2, "penalize_intercept": True},
        {"alpha": 2, "weights": np.r_[0, 1e9, np.ones(68)]},
        {"alpha": "cv", "alphas": [0.1, 100]},
    ],
    ids=lambda options: list(options)[-1],
)
def test_a_sparse_matrix_past_the_limit_equals_the_dense_one(options):
    X, y, _ = sparse_problem(70)
    X[:, 2], X[5, 77], X[:4, 9] = 0, np.nan, 3
    model, dense = (gf.fit(each, y, missing="drop", **options) for each in (sparse.csr_array(X), X))
    assert (model.n, model.alpha) == (dense.n, dense.alpha)
    assert_allclose(model.coef, dense.coef, rtol=1e-8, atol=1e-11)
    assert_allclose(model.predict(sparse.csr_array(X)), dense.predict(X), rtol=1e-8, atol=1e-9)


@pytest.mark.parametrize(
    ("options", "iterates"),
    [
        ({"alpha": 2}, True),
        ({"alpha": 1e-9, "intercept": False}, True),
        ({"alpha": 2e4, "standardize": True}, True),
        ({"alpha": 2, "penalize_intercept": True}, True),
        ({"alpha": 2, "weights": np.r_[0, 1e3, np.ones(398)]}, True),
        ({"alpha": 1e-12}, False),
    ],
    ids=["plain", "origin", "standardize", "intercept", "weights", "repeats"],
)
def test_iterating_on_a_sparse_matrix_equals_factoring_its_columns(options, iterates):
    """Rows that nearly repeat others need the factorization if the penalty is tiny."""
    rng = np.random.default_rng(3)
    X, y = np.zeros((400, 1200)), rng.normal(50, size=400)
    X[rng.integers(400, size=1500), rng.integers(400, 1200, 1500)] = rng.normal(size=1500)
    X[:, :400], X[:, 400] = 3 * np.eye(400), rng.normal(9, size=400)
    if not iterates:
        X[200:] = X[:200] + np.geomspace(1, 1e-7, 200)[:, None] * np.eye(200, 1200, 200)
    wide = sparse.hstack((sparse.csr_array(X), sparse.csr_array((400, PAST_THE_LIMIT))), "csr")
    model, dense = gf.fit(wide, y, **options), gf.fit(X, y, **options)
    assert np.isnan(model._estimate.solution.parameters) == iterates
    assert_allclose(model.coef[: len(dense.coef)], dense.coef, rtol=1e-11, atol=1e-14)
    assert_allclose([model.sse, model.df_model], [dense.sse, dense.df_model], 1e-10, 1e-20)
    assert model.mse == pytest.approx(model.sse / model.df_resid)


def test_a_refit_may_name_some_of_too_many_columns():
    X, y, _ = problem(8, PAST_THE_LIMIT)
    refit = gf.fit(X, y, alpha=9).refit("y ~ x3 + x10007")
    assert_allclose(refit.coef, gf.fit(X[:, [3, 10_007]], y, alpha=9).coef)


def test_a_sparse_matrix_is_not_filled_in_past_a_limit():
    X = sparse.eye_array(9000, 30_000, format="csr")
    with pytest.raises(gf.DataError, match="9000 rows of 30000 columns"):
        gf.fit(X, np.arange(9000.0), alpha="gcv")
