import json
import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.linear_model import Ridge
from sklearn.preprocessing import StandardScaler

import gramfit as gf

ALPHAS = np.geomspace(0.01, 1000, 6)


@pytest.fixture
def frame():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(5, [1, 3, 0.3], (90, 3)), columns=["a", "b", "c"])
    table["g"] = ["baseline"] * 2 + ["rare"] + list(rng.choice(["u", "v"], 87))
    table["fold"] = ["p", "p", "q", *rng.choice(list("pqrs"), 87)]
    table["w"] = rng.uniform(0.5, 2, 90)
    table["y"] = table.a - table.b / 4 + (table.g == "u") + rng.normal(0, 2, 90)
    return table


@pytest.mark.parametrize("standardize", [False, True])
def test_one_pass_equals_separate_refits(frame, standardize):
    """The baseline and another level each occur in one fold only."""
    X = pd.get_dummies(frame[["a", "b", "c", "g"]], drop_first=True).to_numpy(float)
    y, w = frame.y.to_numpy(), frame.w.to_numpy()
    sse, weights = [], []
    for held in (frame.fold.to_numpy() == fold for fold in "pqrs"):
        scaler = StandardScaler(with_std=standardize).fit(X[~held], sample_weight=w[~held])
        Z = scaler.transform(X)
        fits = [Ridge(a).fit(Z[~held], y[~held], w[~held]).predict(Z[held]) for a in ALPHAS]
        sse.append((y[held] - fits) ** 2 @ w[held])
        weights.append(w[held].sum())
    expected = np.sum(sse, axis=0) / w.sum()
    errors = np.array(sse) / np.c_[weights]
    se = np.sqrt(np.average((errors - expected) ** 2, axis=0, weights=weights) / 3)

    options = {"alphas": ALPHAS, "folds": "fold", "weights": "w", "standardize": standardize}
    path = gf.ridge_path("y ~ a + b + c + g", iter([frame[:40], frame[40:]]), **options)
    assert_allclose(path.cv, expected, rtol=1e-10)
    assert_allclose(path.cv_se, se, rtol=1e-9)
    assert path.alpha == ALPHAS[expected.argmin()]
    assert path.alpha_1se == ALPHAS[expected <= (expected + se)[expected.argmin()]].max()
    model = gf.lm("y ~ a + b + c + g", frame, alpha="cv", **options)
    assert model.alpha == path.alpha
    assert_allclose(path.model().coef, model.coef)
    assert_allclose(path.coef[path.best], model.coef)


def test_hashed_folds_equal_separate_refits():
    """A factor with a level for each row shows which rows a fold holds."""
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(19, 25)), rng.normal(size=19)
    marked = gf.Accumulator("y ~ C(row)", folds=3, seed=7).update({"y": y, "row": np.arange(19)})
    marker = marked.fit()._estimate
    errors = np.empty((len(ALPHAS), 19))
    for fold in range(3):
        part = marker.sums.fold_parts(fold)[0].to_arrays()
        held = np.isin(np.arange(19), [int(part["levels"][0][code]) for code in part["cells"]])
        errors[:, held] = [
            y[held] - Ridge(a).fit(X[~held], y[~held]).predict(X[held]) for a in ALPHAS
        ]
    assert_allclose(gf.ridge_path(X, y, alphas=ALPHAS, folds=3, seed=7).cv, (errors**2).mean(1))


def test_folds_do_not_depend_on_threads_pieces_or_format(tmp_path):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(150_000, 2))
    y = X[:, 0] + rng.normal(size=len(X))
    path = gf.ridge_path(X, y, folds=5, threads=1)
    assert_array_equal(gf.ridge_path(X, y, folds=5, threads=3).cv, path.cv)
    pieces = gf.Accumulator(folds=5).update(X[:777], y[:777]).update(X[777:], y[777:])
    assert_allclose(gf.ridge_path(pieces).cv, path.cv, rtol=1e-11)
    np.save(tmp_path / "rows.npy", np.column_stack((X, y)))
    from_file = gf.ridge_path("x2 ~ .", tmp_path / "rows.npy", folds=5)
    assert_allclose(from_file.cv, path.cv, rtol=1e-11)
    assert not np.allclose(gf.ridge_path(X, y, folds=5, seed=1).cv, path.cv, rtol=1e-8)


def test_the_default_grid_spans_the_eigenvalues(frame):
    X = frame[["a", "b", "c"]].to_numpy() * [1e-5, 1, 1e4]
    path = gf.ridge_path(X, frame.y)
    assert_allclose(path.df[[0, -1]], [4, 1], atol=2e-3)
    assert (np.diff(path.df) < 0).all()
    assert gf.fit(X, frame.y, alpha="gcv").alpha == path.alphas[path.gcv.argmin()] == path.alpha


@pytest.mark.parametrize("alpha", ["gcv", "cv"])
def test_a_close_fit_is_not_spoilt_by_the_grid(frame, alpha):
    X = frame[["a", "b", "c"]].to_numpy()
    y = X @ [1, 2, 3] + 1e-7 * frame.y.to_numpy()
    assert gf.fit(X, y, alpha=alpha).sse < 1.05 * gf.fit(X, y).sse


def test_a_penalty_of_zero_gives_the_shortest_solution():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(6, 9)), rng.normal(size=6)
    path = gf.ridge_path(X, y, alphas=[0, 1], intercept=False)
    assert_allclose(path.coef[0], np.linalg.pinv(X) @ y)
    assert (path.gcv[0], path.alpha) == (np.inf, 1)


def test_the_path_of_a_model_has_its_terms_and_its_kind_of_penalty(frame):
    model = gf.lm("y ~ a + b + g", frame, alpha=1, standardize=True).refit("y ~ a + g")
    expected = gf.ridge_path("y ~ a + g", frame, standardize=True)
    assert_allclose(gf.ridge_path(model).coef, expected.coef)
    assert gf.ridge_path(model).model(3).names == expected.names


def test_each_response_and_group_gets_its_own_penalty(frame):
    X, Y = frame[["a", "b"]], frame[["y", "c"]]
    paths, models = gf.ridge_path(X, Y, folds=3), gf.fit(X, Y, alpha="cv", folds=3)
    for name in Y:
        alone = gf.ridge_path(X, Y[name], folds=3)
        assert_allclose([paths[name].alpha, models[name].alpha], alone.alpha)
    options = {"alpha": "cv", "folds": "fold"}
    groups = gf.lm("y ~ a + b", frame, by="g", **options)
    assert_allclose(groups["u"].coef, gf.lm("y ~ a + b", frame[frame.g == "u"], **options).coef)
    assert "rare" not in groups


def test_a_path_prints_and_serialises(frame):
    path = pickle.loads(pickle.dumps(gf.ridge_path("y ~ a + b", frame, folds=4)))
    assert max(map(len, repr(path).splitlines())) <= 80
    assert "least at alpha" in path._repr_html_()
    assert path.table().columns == ["alpha", "df", "sse", "r2", "gcv", "cv", "cv_se"]
    assert json.loads(json.dumps(path.to_dict(), allow_nan=False))["coef"] == path.coef.tolist()


def test_refusals(frame):
    with pytest.raises(gf.DataError, match="two folds or more"):
        gf.lm("y ~ a", frame.assign(fold=1), alpha="cv", folds="fold")
    with pytest.raises(gf.DataError, match="kept by fold"):
        gf.lm("y ~ a", frame).refit(alpha="cv")
    with pytest.raises(ValueError, match="folds comes too late"):
        gf.ridge_path(gf.lm("y ~ a", frame), folds=5)
    with pytest.raises(TypeError, match="by= does not apply"):
        gf.ridge_path("y ~ a", frame, by="g")
    with pytest.raises(TypeError, match="takes alphas="):
        gf.ridge_path("y ~ a", frame, alpha=1)
    with pytest.raises(ValueError, match="alphas must be"):
        gf.ridge_path("y ~ a", frame, alphas=[1, -1])
    with pytest.raises(gf.DataError, match="no rows"):
        gf.ridge_path(gf.Accumulator())
