"""From 16 responses up their products with each other are not summed, which changes no fit."""

import pickle

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm

import gramfit as gf
from exact import ExactFit
from support import close, same_bits

COUNT = 19


def draw(rows, columns=3, count=COUNT):
    rng = np.random.default_rng(rows)
    X = rng.normal(size=(rows, columns))
    Y = X @ rng.normal(size=(columns, count)) + rng.normal(size=(rows, count))
    return X + 1e4, Y * np.geomspace(1e-9, 1e9, count) + 3, rng


def assert_ten_digits(model, X, y, weights=None):
    exact, kept = ExactFit(X, y, weights), ~np.isnan(model.coef)
    assert exact.slope_error(model.coef[kept]) < 1e-10
    np.testing.assert_allclose([*model.se[kept], model.sse], [*exact.se, exact.sse], rtol=1e-10)


def assert_same(model, alone):
    np.testing.assert_allclose(model.coef, alone.coef, rtol=1e-8)
    np.testing.assert_allclose([*model.se, model.sse], [*alone.se, alone.sse], rtol=1e-8)


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("trait", ["none", "close fit", "redundant column", "constant response"])
@pytest.mark.parametrize("rows", [30, 1500])
def test_ten_digits_whole_and_merged(rows, trait, weighted):
    X, Y, rng = draw(rows)
    X = given = np.round(1024 * X)
    weights = rng.lognormal(size=rows) if weighted else np.ones(rows)
    if trait == "close fit":
        Y[:, -2] = X @ [1, -2, 0.5] + 1e-4 * rng.normal(size=rows)
    if trait == "redundant column":
        given = np.column_stack([X, X[:, 0] - X[:, 1]])
    if trait == "constant response":
        Y[:, 5] = 0.1
    pieces = [
        gf.Accumulator().update(given[part], Y[part], weights=weights[part])
        for part in np.split(np.arange(rows), [1, rows // 2])
    ]
    merged = pickle.loads(pickle.dumps(sum(pieces)))
    for models in (gf.fit(given, Y, weights=weights), merged.fit()):
        for j in (0, 1, 2, 4, 6, COUNT - 2, COUNT - 1):
            assert_ten_digits(models[f"y{j}"], X, Y[:, j], weights)
        assert (models["y5"].sse == 0) == (trait == "constant response")


@pytest.mark.parametrize(
    "options",
    [
        {"cov": "HC3"},
        {"cluster": np.arange(2000) % 30},
        {"solver": "qr"},
        {"intercept": False},
        {"alpha": 30.0},
        {"alpha": 30.0, "penalize_intercept": True},
        {"alpha": "gcv"},
        {"alpha": "cv"},
    ],
    ids=str,
)
def test_each_option_gives_the_fits_of_single_responses(options, tmp_path):
    X, Y, _ = draw(2000, columns=5)
    models = gf.fit(X, Y, **options)
    for j in (8, 9, COUNT - 1):
        alone = gf.fit(X, Y[:, j], **options)
        assert_same(models[f"y{j}"], alone)
        models[f"y{j}"].save(tmp_path / "model.json")
        assert_same(gf.load(tmp_path / "model.json"), alone)


@pytest.mark.parametrize("groups", [None, 3, 60, 400])
@pytest.mark.parametrize("terms", ["1", "x", "x + C(g)", "x * C(g)", "x + C(many)"])
def test_factors_and_groups(terms, groups):
    rows = 4000
    X, Y, _ = draw(rows, columns=1)
    names = [f"y{j}" for j in range(COUNT)]
    number = np.arange(rows)
    table = {"x": X[:, 0], "g": number // 400 % 2, "many": number // (groups or 1) // 3 % 40}
    table |= {"by": number % (groups or 1), **dict(zip(names, Y.T, strict=True))}
    table["y17"] = table["y17"] + 1e14 * table["g"] * (groups == 3)
    options = {"by": "by"} if groups else {}
    fits = gf.lm(f"cbind({', '.join(names)}) ~ {terms}", table, **options)
    for name in ("y8", "y17", "y18"):
        fit, alone = fits[name], gf.lm(f"{name} ~ {terms}", table, **options)
        assert_same(*((fit[2], alone[2]) if groups else (fit, alone)))


def test_hundreds_of_responses_and_threads():
    X, Y, _ = draw(3000, columns=45, count=450)
    one, other = (gf.fit(X, Y, threads=count) for count in (1, 5))
    for j in (146, 147, 148, 338, 449):
        assert one[f"y{j}"].coef.tobytes() == other[f"y{j}"].coef.tobytes()
        assert_same(one[f"y{j}"], gf.fit(X, Y[:, j]))


LAYOUTS = {
    "rows": np.ascontiguousarray,
    "columns": np.asfortranarray,
    "every other column": lambda Y: np.repeat(Y, 2, axis=1)[:, ::2],
    "backwards": lambda Y: Y[::-1].copy()[::-1],
    "float32": lambda Y: Y.astype("float32"),
    "big-endian": lambda Y: Y.astype(">f8"),
    "frame": lambda Y: pd.DataFrame(Y).add_prefix("y"),
}


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize(("columns", "count"), [(3, 1061), (13, 115)])
def test_each_layout_with_missing_values(layout, columns, count):
    X, Y, _ = draw(1101, columns, count)
    Y = Y.astype("float32").astype(float)
    Y[300, count - 1] = Y[700, 40] = X[1100, 1] = np.nan
    kept = np.isfinite(X.sum(axis=1) + Y.sum(axis=1))
    one, other = (gf.fit(X, LAYOUTS[layout](Y), missing="drop", threads=n) for n in (1, 3))
    same_bits(one.se, other.se)
    design = sm.add_constant(X[kept] - 1e4)
    expected = sm.OLS(Y[kept, -1], design).fit()
    close(one.coef[:, 1:], np.linalg.lstsq(design, Y[kept] - Y[0], rcond=None)[0][1:].T, 7)
    close(one.se[-1, 1:], expected.bse[1:])
    assert (one["y0"].n, one["y0"].n_dropped) == (1098, 3)


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("trait", ["none", "weights", "close fit"])
def test_ten_digits_of_a_hundred_responses(trait, order):
    X, Y, rng = draw(1500, count=101)
    weights = rng.lognormal(size=1500) if trait == "weights" else None
    if trait == "close fit":
        Y[:, 50] = X @ [1, -2, 0.5] + 1e-6 * rng.normal(size=1500)
    models = gf.fit(X, np.asarray(Y, order=order), weights=weights)
    for j in (0, 50, 100):
        assert_ten_digits(models[f"y{j}"], X, Y[:, j], weights)


def test_an_infinite_response_is_found():
    X, Y, _ = draw(2000, count=128)
    Y[1500, 37] = np.inf
    with pytest.raises(gf.DataError, match=r"row 1500, column .y37.: the value is infinite"):
        gf.fit(X, Y)


@pytest.mark.parametrize("cov", ["HC0", "HC1", "HC2", "HC3"])
@pytest.mark.parametrize("trait", ["none", "precision", "frequency", "no intercept", "far row"])
def test_robust_errors(cov, trait):
    X, Y, rng = draw(1300, count=37)
    X, options = X - 9998, {"cov": cov, "intercept": trait != "no intercept"}
    Y[:, 3] = X @ [1, -2, 0.5] + 1e-7 * rng.normal(size=1300)
    Y[:, 4] = 0
    Y[9, 5] = 1e8  # One residual then outweighs the rest.
    X[11, 0] = 1e4 if trait == "far row" else 0
    weights = rng.integers(1, 5, size=1300) * (np.arange(1300) != 600)
    if trait in ("precision", "frequency"):
        options |= {"weights": weights, "weight_kind": trait}
    one, other = (gf.fit(X, Y, threads=count, **options) for count in (1, 3))
    same_bits(one.se, other.se)
    for j in (3, 4, 5, 20):
        close(one[f"y{j}"].cov, gf.fit(X, Y[:, j], **options).cov, 8)
    repeats = {"precision": np.sign(weights), "frequency": weights}.get(trait, 1)
    rows = np.repeat(np.arange(1300), repeats)
    design = X if trait == "no intercept" else sm.add_constant(X)
    expected = sm.WLS(Y[rows, -1], design[rows], weights[rows] if trait == "precision" else 1)
    close(one["y36"].se, expected.fit(cov_type=cov).bse, 6 if trait == "far row" else 9)


def test_robust_errors_of_hundreds_of_responses():
    X, Y, _ = draw(5000, count=300)
    one, other = (gf.fit(X, Y, cov="HC1", threads=count) for count in (1, 3))
    same_bits(one.se, other.se)
    expected = sm.OLS(Y[:, -1], sm.add_constant(X - 1e4)).fit(cov_type="HC1")
    close(one.se[-1, 1:], expected.bse[1:])


def test_a_frame_of_responses_keeps_its_names_and_the_order_of_its_rows():
    X, Y, _ = draw(50, columns=1, count=3)
    frame = pd.DataFrame(Y, columns=["a", "b", "c"])
    for predictors in (X, X[:, 0], pd.DataFrame({"x": X[:, 0]})):
        models = gf.fit(predictors, frame)
        assert list(models) == ["a", "b", "c"]
        close(models.coef[:, ::-1], np.polyfit(X[:, 0], Y, 1).T, 6)
    with pytest.raises(gf.DataError, match="another order"):
        gf.fit(pd.DataFrame({"x": X[:, 0]}), frame[::-1])
    with pytest.raises(gf.DataError, match="also a column of X"):
        gf.fit(X, frame.rename(columns={"b": "x0"}))
    with pytest.raises(gf.DataError, match="equally long"):
        gf.fit(X, Y[1:])
