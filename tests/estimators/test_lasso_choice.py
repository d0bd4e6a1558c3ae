"""The lasso's path, the choice of its penalty, and its bias and variance."""

import json
import pickle

import numpy as np
import pytest
from matplotlib import pyplot
from scipy import stats
from sklearn.preprocessing import StandardScaler

import gramfit as gf
from sklearn import linear_model
from support import close, same_bits

TIGHT = {"tol": 1e-14, "max_iter": 100_000}
ALPHAS = [0.03, 1, 0.3, 0.1]
FORMULA = "y ~ a + b + c + g + h"


def regression(rows=90, columns=8):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(rows, columns)) + rng.normal(size=(rows, 1)) / 2
    return X, X[:, :3] @ [2, -1, 0.5] + rng.normal(size=rows)


@pytest.mark.parametrize("l1_ratio", [1, 0.5])
def test_the_default_path_equals_scikit_learns(l1_ratio):
    X, y = regression()
    X, y = X - X.mean(axis=0), y - y.mean()
    alphas, coef, _ = linear_model.enet_path(X, y, l1_ratio=l1_ratio, **TIGHT)
    path = gf.lasso_path(X, y, l1_ratio=l1_ratio)
    close(path.alphas, alphas)
    close(path.coef[:, 1:], coef.T, 8, 1e-11)
    same_bits(path.kept[1:], np.count_nonzero(coef, axis=0)[1:])
    assert path.kept[0] == 0
    close(path.sse, np.sum((y[:, np.newaxis] - X @ coef) ** 2, axis=0))
    close(path.gcv, path.sse / 90 / (1 - path.df / 90) ** 2)
    close(path.model(path.alphas[40]).coef, path.coef[40], absolute=1e-14)


@pytest.mark.parametrize("penalty", ["lasso", "elasticnet"])
def test_the_grid_reaches_a_small_effect_beside_a_large_one(penalty):
    X, y = regression()
    model = gf.fit(X, y + 1e6 * X[:, 3], alpha="cv", penalty=penalty)
    assert model.sigma < 1.3


@pytest.mark.parametrize("shape", [(90, 8), (30, 300)], ids=str)
@pytest.mark.parametrize(
    ("l1_ratio", "standardize", "positive"), [(1, False, False), (0.5, True, True)]
)
def test_one_pass_equals_separate_refits(shape, l1_ratio, standardize, positive):
    X, y = regression(*shape)
    rng = np.random.default_rng(1)
    folds, w = rng.integers(0, 3, len(y)), rng.uniform(0.5, 2, len(y))
    X[:, 4] = (folds == 0) * y  # constant in one of the refits
    sse = 0
    for held in (folds == fold for fold in range(3)):
        Z = StandardScaler(with_std=standardize).fit(X[~held], sample_weight=w[~held]).transform(X)
        nets = [
            linear_model.ElasticNet(a, l1_ratio=l1_ratio, positive=positive, **TIGHT)
            for a in ALPHAS
        ]
        fits = [net.fit(Z[~held], y[~held], w[~held]).predict(Z[held]) for net in nets]
        sse += (y[held] - fits) ** 2 @ w[held]
    asked = {"l1_ratio": l1_ratio, "standardize": standardize, "positive": positive}
    asked |= {"alphas": ALPHAS, "folds": folds, "weights": w, "penalty": "elasticnet"}
    close(gf.lasso_path(X, y, **asked).cv, sse / w.sum(), 8)
    close(gf.bias_variance(X, y, **asked).loss, sse / len(y), 8)
    assert gf.fit(X, y, alpha="cv", **asked).alpha == ALPHAS[np.argmin(sse)]


def test_accumulators_and_groups_choose_as_a_fit_does(table):
    asked = {"alpha": "cv", "penalty": "lasso"}
    table["fold"] = np.arange(len(table)) % 4
    accumulator = gf.Accumulator(FORMULA, folds="fold").update(table[:100]).update(table[100:])
    whole = gf.lm(FORMULA, table, folds="fold", **asked)
    close(accumulator.fit(**asked).coef, whole.coef)
    close(gf.lasso_path(accumulator).alpha, whole.alpha)
    groups = gf.lm("y ~ a + b + c + g", table, folds="fold", by="h", **asked)
    for key, rows in table.groupby("h"):
        alone = gf.lm("y ~ a + b + c + g", rows, folds="fold", **asked)
        close([groups[key].alpha, *groups[key].coef], [alone.alpha, *alone.coef])


def test_threads_change_no_bit():
    X, y = regression(400, 140)
    one, two = (
        gf.lasso_path(X, y, l1_ratio=0.5, alphas=ALPHAS, folds=3, threads=n) for n in (1, 2)
    )
    same_bits([*one.cv, *one.coef.flat], [*two.cv, *two.coef.flat])


def test_gcv_does_not_choose_a_fit_through_every_row():
    model = gf.fit(*regression(40, 300), alpha="gcv", penalty="lasso")
    assert model.coef[1] > 1
    assert model.df_model < 20


def test_a_path_keeps_its_models_options_unless_they_are_of_the_other_kind(table):
    net = gf.lm(FORMULA, table, alpha=0.1, penalty="elasticnet", l1_ratio=0.3, positive=True)
    same_bits(
        gf.lasso_path(net).coef, gf.lasso_path(FORMULA, table, l1_ratio=0.3, positive=True).coef
    )
    assert gf.lasso_path(net, l1_ratio=1).model().summary().startswith("Lasso")
    same_bits(gf.ridge_path(net, positive=False).coef, gf.ridge_path(FORMULA, table).coef)
    with pytest.raises(ValueError, match="not for penalty='lasso'"):
        gf.ridge_path(FORMULA, table, penalty="lasso")


def test_the_path_prints_plots_and_pickles(table):
    path = gf.lasso_path(FORMULA, table, folds=5)
    assert json.loads(json.dumps(path.to_dict()))["kept"] == path.table()["kept"].tolist()
    assert repr(pickle.loads(pickle.dumps(path))) == repr(path)
    for figure in (path.plot(), path.model().plot(kind="lasso")):
        assert figure.axes[0].get_title(loc="left") + figure.axes[0].get_title() == "Lasso path"
        same_bits(figure.axes[1].lines[-1].get_xdata(), [path.alpha] * 2)
        pyplot.close(figure)


@pytest.mark.parametrize("repeats", [None, 200])
def test_bias_and_variance_are_those_of_soft_thresholding(repeats):
    """With orthonormal columns, each coefficient is its own thresholded normal."""
    X = np.linalg.qr(np.column_stack((np.ones(64), regression(64, 40)[0])))[0][:, 1:]
    truth, sigma, threshold = np.resize([0, 1, 3, -6], 40), 1.5, 2
    values = stats.norm.ppf(np.arange(0.5, 20_000) / 20_000)[:, np.newaxis] * sigma + truth
    shrunk = np.sign(values) * np.maximum(abs(values) - threshold, 0)
    asked = {"penalty": "lasso", "alphas": [threshold / 64], "sigma": sigma, "repeats": repeats}
    split = gf.bias_variance(X, truth=X @ truth, **asked)
    assert split.method == "simulated"
    expected = np.sum((shrunk.mean(axis=0) - truth) ** 2), shrunk.var(axis=0).sum() + sigma**2
    np.testing.assert_allclose([*split.bias2, *split.variance], np.divide(expected, 64), rtol=0.07)
    np.testing.assert_allclose(split.df, 1 + (shrunk != 0).mean(axis=0).sum(), rtol=0.03)
