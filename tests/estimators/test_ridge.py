import pickle
from fractions import Fraction

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.linear_model import Ridge
from sklearn.preprocessing import StandardScaler

import gramfit as gf


def problem(rows=60, columns=5):
    rng = np.random.default_rng(0)
    X = rng.normal(2, rng.uniform(0.2, 5, columns), (rows, columns))
    return X, X[:, :3] @ [1, -2, 0.5] + rng.normal(size=rows), rng.uniform(0.5, 3, rows)


@pytest.mark.parametrize("shape", [(60, 5), (12, 70), (3000, 45)])
@pytest.mark.parametrize("intercept", [True, False])
@pytest.mark.parametrize("weighted", [True, False])
@pytest.mark.parametrize("solver", ["cholesky", "qr"])
def test_equals_scikit_learn(shape, intercept, weighted, solver):
    X, y, w = problem(*shape)
    w = w if weighted else None
    theirs = Ridge(2.5, fit_intercept=intercept, solver="svd").fit(X, y, w)
    expected = [theirs.intercept_] * intercept + list(theirs.coef_)
    options = {"intercept": intercept, "weights": w, "solver": solver}
    assert_allclose(gf.fit(X, y, alpha=2.5, **options).coef, expected, rtol=1e-10, atol=1e-12)
    path = gf.ridge_path(X, y, alphas=[2.5], **options)
    assert_allclose(path.coef[0], expected, rtol=1e-10, atol=1e-12)


@pytest.mark.parametrize("standardize", [False, True])
@pytest.mark.parametrize("penalize_intercept", [False, True])
@pytest.mark.parametrize("shape", [(60, 5), (10, 14)])
def test_equals_the_normal_equations(standardize, penalize_intercept, shape):
    X, y, w = problem(*shape)
    design = np.column_stack((np.ones(len(y)), X))
    scales = StandardScaler().fit(X, sample_weight=w).var_ if standardize else np.ones(shape[1])
    penalty = 7 * np.diag([penalize_intercept, *scales])
    solver = np.linalg.solve(design.T * w @ design + penalty, design.T * w)
    df, sse = np.trace(design @ solver), w @ (y - design @ solver @ y) ** 2
    options = {"weights": w, "standardize": standardize, "penalize_intercept": penalize_intercept}
    model, path = gf.fit(X, y, alpha=7, **options), gf.ridge_path(X, y, alphas=[7], **options)
    assert_allclose([model.coef, path.coef[0]], [solver @ y] * 2)
    assert_allclose([model.df_model + 1, path.df[0], len(y) - model.df_resid], df)
    assert_allclose([model.sse, path.sse[0]], sse)
    assert_allclose(path.r2, model.r2)
    assert_allclose(path.gcv, sse / w.sum() / (1 - df / len(y)) ** 2)


def test_standardised_ridge_ignores_units_and_constant_columns():
    X, y, _ = problem()
    units = np.array([1e-120, 1, 1e9, 1e100, 3])
    plain = gf.fit(X, y, alpha="gcv", standardize=True)
    changed = np.column_stack((X * units, np.full(len(y), 0.1)))
    model = gf.fit(changed, y, alpha="gcv", standardize=True)
    assert model.alpha == pytest.approx(plain.alpha)
    assert_allclose(model.coef * [1, *units, 1], [*plain.coef, 0])


def exact_ridge(columns, y, alpha):
    rows = [[Fraction(1), *map(Fraction, row)] for row in np.column_stack((columns, y)).tolist()]
    size = len(rows[0]) - 1
    system = [[sum(row[i] * row[j] for row in rows) for j in range(size + 1)] for i in range(size)]
    for i in range(size):
        system[i][i] += Fraction(alpha) * bool(i)
    for i in range(size):
        system[i] = [value / system[i][i] for value in system[i]]
        for k in set(range(size)) - {i}:
            system[k] = [a - system[k][i] * b for a, b in zip(system[k], system[i], strict=True)]
    return [float(row[-1]) for row in system]


@pytest.mark.parametrize("shape", [(20, 12), (9, 12)])
def test_the_path_keeps_its_digits_whatever_the_units(shape):
    X, y, _ = problem(*shape)
    X = np.round(X * 16) * 2.0 ** np.random.default_rng(1).integers(-40, 40, 12)
    alphas = [2.0**-60, 1]
    path = gf.ridge_path(X, y, alphas=alphas)
    assert_allclose(path.coef, [exact_ridge(X, y, alpha) for alpha in alphas], rtol=1e-9)


def test_an_offset_changes_only_the_intercept():
    X, y, _ = problem()
    X = np.round(X * 64) / 64
    near, far = (gf.ridge_path(X + shift, y, folds=4) for shift in (0, 1.7e9))
    assert_allclose(far.coef[:, 1:], near.coef[:, 1:], rtol=1e-9)
    assert_allclose(far.cv, near.cv, rtol=1e-11)


def test_frequency_weights_equal_repeated_rows():
    X, y, w = problem()
    counts = np.ceil(w).astype(int)
    options = {"alpha": "gcv", "standardize": True}
    weighted = gf.fit(X, y, weights=counts, weight_kind="frequency", **options)
    repeated = gf.fit(X.repeat(counts, 0), y.repeat(counts), **options)
    for name in ("alpha", "coef", "df_resid", "aic"):
        assert_allclose(getattr(weighted, name), getattr(repeated, name))


def test_the_report_has_no_p_values():
    X, y, _ = problem()
    model = gf.fit(X, y, alpha="gcv")
    assert np.isnan([*model.se, *model.p, model.f_p]).all()
    assert "chosen by GCV" in model.summary()


def test_a_chosen_penalty_survives_saving(tmp_path):
    X, y, _ = problem()
    model = gf.fit(X, y, alpha="cv", standardize=True)
    model.save(tmp_path / "model.json")
    for twin in (gf.load(tmp_path / "model.json"), pickle.loads(pickle.dumps(model))):
        assert (twin.alpha, twin.df_resid) == (model.alpha, model.df_resid)
        assert twin.coef.tolist() == model.coef.tolist()


@pytest.mark.parametrize("alpha", [1.0, "gcv", "cv"])
def test_data_with_nothing_to_learn(alpha):
    x, y = np.arange(20.0), np.arange(20.0) % 3
    assert_allclose(gf.fit(np.full(20, 0.1), y, alpha=alpha).coef, [y.mean(), 0])
    assert_allclose(gf.fit(x, np.full(20, 0.1), alpha=alpha).coef, [0.1, 0])
    assert_allclose(gf.lm("y ~ 1", {"y": y}, alpha=alpha).coef, [y.mean()])
