"""A sparse X gives the results of the same numbers in a dense one."""

import pickle

import numpy as np
import pytest
from scipy import sparse

import gramfit as gf
from exact import ExactFit

ROWS, COLUMNS = 3000, 96
"""Wide enough that a few values in each row are summed as they are stored, and not as tiles."""


def draw(seed=0, per_row=2):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(ROWS, COLUMNS)) * (rng.random((ROWS, COLUMNS)) < per_row / COLUMNS)
    return X, X @ rng.normal(size=COLUMNS) + 1e5 + rng.normal(size=ROWS)


def assert_same(model, dense):
    assert (model.aliased, model.n, model.n_dropped) == (dense.aliased, dense.n, dense.n_dropped)
    np.testing.assert_allclose(model.coef, dense.coef, rtol=1e-9, atol=1e-10)
    np.testing.assert_allclose([*model.se, model.loglik], [*dense.se, dense.loglik], rtol=1e-9)


def hard_columns(rows):
    """A full one-hot block, a large offset, a near dependence, a constant and empty columns."""
    rng = np.random.default_rng(1)
    X = np.zeros((rows, COLUMNS))
    X[:, :3] = 0.3 * (rng.integers(3, size=(rows, 1)) == np.arange(3))
    X[:, 3] = 1.7e9 + rng.normal(size=rows)
    X[:, 4] = rng.normal(size=rows) * (rng.random(rows) < 0.1)
    X[:, 5] = X[:, 4] * (1 + 1e-8 * rng.normal(size=rows))
    X[:, 6] = 0.1
    return X, X[:, 0] + X[:, 3] + X[:, 4] + 1e-3 * rng.normal(size=rows)


def assert_exact(model, X, y, weights):
    kept = ~np.isnan(model.coef)
    exact = ExactFit(X[:, kept[1:]], y, weights)
    assert exact.slope_error(model.coef[kept]) < 1e-10
    np.testing.assert_allclose([*model.se[kept], model.sse], [*exact.se, exact.sse], rtol=1e-10)
    return exact


@pytest.mark.parametrize("weighted", [False, True])
def test_ten_digits_on_hard_columns(weighted):
    X, y = hard_columns(40_000)
    weights = np.random.default_rng(2).choice([0, 0.1, 0.7], len(y)) if weighted else None
    model = gf.fit(sparse.csr_array(X), y, weights=weights)
    assert np.flatnonzero(~np.isnan(model.coef[1:])).tolist() == [0, 1, 3, 4, 5]
    assert_exact(model, X, y, weights)


@pytest.mark.parametrize(
    ("elsewhere", "offset"), [(0, 1e14), (1e-30, 1e14), (0.013, 5e8), (0.02, 5e8)]
)
def test_an_offset_in_the_few_rows_that_have_the_weight(elsewhere, offset):
    """Where the zeros have weight too, the offset is about the condition number."""
    rng = np.random.default_rng(3)
    X, is_heavy = np.zeros((ROWS, COLUMNS)), np.arange(ROWS) % 10 == 0
    X[is_heavy, :2] = offset + 1e6 * rng.normal(size=(ROWS // 10, 2))
    y, weights = X[:, 0] - X[:, 1] + rng.normal(size=ROWS), np.where(is_heavy, 1, elsewhere)
    model = gf.fit(sparse.csr_array(X), y, weights=weights)
    assert len(model.aliased) == COLUMNS - 2
    assert_exact(model, X, y, weights)


def test_residuals_fits_and_scores_where_much_cancels():
    X, y = hard_columns(ROWS)
    matrix = sparse.csr_array(X)
    model = gf.fit(matrix, y)
    residuals = assert_exact(model, X, y, None).residuals.astype(float)
    np.testing.assert_allclose(model.residuals(matrix, y), residuals, rtol=0, atol=1e-12)
    np.testing.assert_allclose(model.predict(matrix), y - residuals, rtol=3e-16)
    assert model.score(matrix, y).mse == pytest.approx(np.mean(residuals**2), rel=1e-10)
    with pytest.raises(TypeError, match="give both X and y"):
        model.score(matrix)


def test_new_rows_that_are_missing_or_break_a_dependence():
    X, y = hard_columns(ROWS)
    model = gf.fit(sparse.csr_array(X), y)
    X[5, :3], X[700, 50], X[701, 4], X[2999, 6], y[9] = 0, 1, np.nan, 0, np.nan
    matrix = sparse.csr_array(X)
    fits = model.predict(matrix, unseen="nan")
    assert np.flatnonzero(np.isnan(fits)).tolist() == [5, 700, 701, 2999]
    np.testing.assert_allclose(fits, model.predict(X, unseen="nan"), rtol=1e-14)
    assert model.score(matrix, y, unseen="nan").n_dropped == 5
    with pytest.raises(gf.DataError, match="row 5: the fitted data cannot determine"):
        model.predict(matrix)


@pytest.mark.parametrize("kind", ["array", "matrix"])
@pytest.mark.parametrize("form", ["csr", "csc", "coo", "lil", "dok", "bsr"])
def test_each_format(form, kind):
    X, y = draw()
    matrix = getattr(sparse, f"{form}_{kind}")(X)
    model = gf.fit(matrix, y)
    assert_same(model, gf.fit(X, y))
    np.testing.assert_allclose(model.predict(matrix), X @ model.coef[1:] + model.coef[0])


@pytest.mark.parametrize("index", [np.int32, np.int64])
@pytest.mark.parametrize("dtype", [bool, np.int8, np.uint64, np.float32, np.longdouble])
def test_each_type(dtype, index):
    X, y = draw()
    X = abs(9 * X).astype(dtype)
    matrix = sparse.csr_array(X)
    matrix.indices, matrix.indptr = matrix.indices.astype(index), matrix.indptr.astype(index)
    assert_same(gf.fit(matrix, y), gf.fit(X, y))


def test_a_sum_rounded_to_float32_is_redundant():
    X, y = draw()
    X = X.astype(np.float32)
    X[:, 0], X[:, 1] = X[:, 0] / 3, X[:, 1] + X[:, 0] / 7
    X[:, 2] = X[:, 0] + X[:, 1]
    assert list(gf.fit(sparse.csr_array(X), y).aliased) == ["x2"]


def test_repeated_and_unsorted_entries_add_up_and_the_matrix_is_not_changed():
    columns, values = [1, 0, 1, 0, 1, 1, 0], [1.0, 2, 4, 7, 3, -3, 1]
    X, y = sparse.csr_array((values, columns, [0, 3, 4, 6, 6, 7])), [1, 4, 0, 2, 1]
    assert_same(gf.fit(X, y), gf.fit([[2, 5], [7, 0], [0, 0], [0, 0], [1, 0]], y))
    assert (X.indices.tolist(), X.data.tolist()) == (columns, values)


@pytest.mark.parametrize("per_row", [2, 40])
@pytest.mark.parametrize(
    "options",
    [
        {"weights": np.arange(ROWS) % 4, "weight_kind": "frequency"},
        {"cov": "HC3"},
        {"cluster": np.array(list("abcdefghij"))[np.arange(ROWS) % 10]},
        {"solver": "qr"},
        {"intercept": False},
        {"where": "x7 <= 0.5"},
    ],
    ids=lambda options: next(iter(options)),
)
def test_options(options, per_row):
    X, y = draw(2, per_row)
    assert_same(gf.fit(sparse.csr_array(X), y, **options), gf.fit(X, y, **options))


def test_columns_as_weights_groups_response_and_terms():
    X, y = draw(3, 6)
    X[:, 1], X[:, 2] = np.arange(ROWS) % 2, np.arange(ROWS) % 3
    matrix = sparse.csr_array(X)
    assert_same(gf.fit(matrix, "x9", weights="x2"), gf.fit(X, "x9", weights="x2"))
    assert_same(gf.fit(matrix, y, by="x1")[1], gf.fit(X, y, by="x1")[1])
    for formula in ("x5 ~ x9 + x3", "x5 ~ C(x2) * x9 + I(x3**2)"):
        model = gf.lm(formula, matrix)
        assert_same(model, gf.lm(formula, X))
        np.testing.assert_allclose(model.residuals(matrix), model.residuals(X), atol=1e-12)


@pytest.mark.parametrize("count", [3, 20])
def test_groups_with_missing_labels_and_values(count):
    X, y = draw(8, 8)
    by = np.arange(ROWS) % count * 1.0
    by[7] = X[8, 3] = np.nan
    groups, dense = (gf.fit(each, y, by=by, missing="drop") for each in (sparse.csr_array(X), X))
    assert list(groups) == list(dense)
    for key in dense:
        assert_same(groups[key], dense[key])
    assert groups[8 % count].n_dropped == 1
    fits = groups.predict(sparse.csr_array(X), by=by)
    np.testing.assert_allclose(fits, dense.predict(X, by=by), rtol=1e-12)


@pytest.mark.parametrize("folds", [4, np.arange(ROWS) // 1000], ids=["drawn", "given"])
def test_folds_are_those_of_dense_rows(folds):
    X, y = draw(9)
    path, dense = (gf.ridge_path(each, y, folds=folds) for each in (sparse.csr_array(X), X))
    np.testing.assert_allclose(path.cv, dense.cv, rtol=1e-9)


@pytest.mark.parametrize("count", [3, 20])
def test_several_responses(count):
    X, y = draw(4)
    Y = y[:, None] + np.random.default_rng(4).normal(size=(ROWS, count))
    matrix, dense = sparse.csr_array(X), gf.fit(X, Y)
    for name, model in gf.fit(matrix, Y).items():
        assert_same(model, dense[name])
    np.testing.assert_allclose(
        model.residuals(matrix, Y[:, -1]), model.residuals(X, Y[:, -1]), atol=1e-9
    )


def test_updates_intervals_ridge_and_vectors():
    X, y = draw(3)
    matrix, dense = sparse.csr_array(X), gf.fit(X, y)
    first = pickle.loads(pickle.dumps(gf.Accumulator().update(matrix[:1700], y[:1700])))
    model = first.update(X[1700:2000], y[1700:2000]).update(matrix[2000:], y[2000:]).fit()
    assert_same(model, dense)
    bounds = model.predict(matrix, interval="prediction")
    np.testing.assert_allclose(bounds, dense.predict(X, interval="prediction"), rtol=1e-12)
    np.testing.assert_allclose(model.predict(sparse.coo_array(X[4])), bounds[4, 0], rtol=1e-12)
    ridge = gf.fit(matrix, y, alpha="cv")
    np.testing.assert_allclose(ridge.coef, gf.fit(X, y, alpha="cv").coef, rtol=1e-8)
    np.testing.assert_allclose(ridge.predict(matrix), X @ ridge.coef[1:] + ridge.coef[0])
    assert_same(gf.fit(matrix[:, :1], sparse.coo_array(y)), gf.fit(X[:, 0], y))


@pytest.mark.parametrize("rows", [5000, 300_000])
def test_threads_change_no_bit(rows):
    X = sparse.random_array((rows, 200), density=0.02, format="csr", rng=4)
    y = X @ np.arange(200) + np.random.default_rng(4).normal(size=rows)
    one, other = (gf.fit(X, y, threads=count) for count in (1, 3))
    assert one.coef.tobytes() == other.coef.tobytes()
    residuals = one.residuals(X, y)
    np.testing.assert_allclose(residuals, y - X @ one.coef[1:] - one.coef[0], atol=1e-10)
    np.testing.assert_allclose([*(X.T @ residuals), residuals.sum()], 0, atol=1e-8)


def test_missing_values_are_placed_or_dropped():
    X, y = draw(5)
    weights = np.arange(ROWS) % 5.0
    X[2501, 7] = X[2502, 7] = y[2502] = y[2601] = weights[2701] = np.nan
    X[2501, 8] = X[2500, 9] = np.inf  # The first is in a dropped row, and the other has no weight.
    matrix = sparse.csr_array(X)
    with pytest.raises(gf.DataError, match="row 2501, column 'x7': the value is missing"):
        gf.fit(matrix, y, weights=weights)
    model, dense = (gf.fit(each, y, weights=weights, missing="drop") for each in (matrix, X))
    assert_same(model, dense)
    assert (model.n_dropped, model.notes) == (4, dense.notes)
    with pytest.raises(gf.DataError, match="row 2500, column 'x9': the value is infinite"):
        gf.fit(matrix, y, missing="drop")


@pytest.mark.parametrize(("scale", "fault"), [(1e-200, "small"), (1e200, "large")])
def test_columns_of_extreme_size_are_refused(scale, fault):
    X, y = draw(6)
    X[:, 3] = 0
    X[[100, 200], 3] = scale, -scale
    with pytest.raises(gf.DataError, match=f"'x3' are too {fault}"):
        gf.fit(sparse.csr_array(X), y)


def test_refusals():
    X, y = draw(7)
    matrix = sparse.csr_array(X)
    with pytest.raises(gf.DataError, match="row 0: the weight is -1"):
        gf.fit(matrix, y, weights=np.arange(ROWS) - 1)
    with pytest.raises(gf.DataError, match="real numbers"):
        gf.fit(1j * matrix, y)
    with pytest.raises(gf.DataError, match="'y' has 2,999 rows"):
        gf.fit(matrix, y[1:])
    matrix.indices[-1] = COLUMNS
    with pytest.raises(gf.DataError, match="indices are out of range"):
        gf.fit(matrix, y)


@pytest.mark.parametrize("width", [20_000, 2**30])
def test_too_many_columns(width):
    with pytest.raises(gf.DataError, match=f"X has 50,000 rows and {width:,} columns.*lsqr"):
        gf.fit(sparse.coo_array((50_000, width)), np.zeros(50_000))


@pytest.mark.parametrize("offset", [0, 2, 100, 1e9])
@pytest.mark.parametrize("options", [{}, {"intercept": False}, {"cov": "HC1"}], ids=str)
def test_intervals(options, offset):
    X, y = draw(7)
    X[:, 0] += offset
    X[:, 1] = 0
    model = gf.fit(sparse.csr_array(X), y, **options)
    X[3, 1], X[40, 5] = 1, np.nan
    found, dense = (
        model.predict(rows, "prediction", unseen="nan") for rows in (sparse.csr_array(X), X)
    )
    assert np.flatnonzero(np.isnan(found[:, 1])).tolist() == [3, 40]
    np.testing.assert_allclose(found, dense, rtol=1e-12)
    found, dense = (
        model.predict(rows, "confidence", unseen="nan") for rows in (sparse.csr_array(X), X)
    )
    np.testing.assert_allclose(np.diff(found), np.diff(dense), rtol=1e-8)


def test_too_many_columns_for_ridge_in_groups():
    with pytest.raises(gf.DataError, match=r"X has 50 rows and 20,000 columns.*no by"):
        gf.fit(sparse.coo_array((50, 20_000)), np.zeros(50), alpha=1, by=np.arange(50) % 2)
