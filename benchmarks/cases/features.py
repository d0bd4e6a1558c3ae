"""Factors, groups, robust errors, ridge, bases and prediction."""

from functools import partial

import numpy as np
import pandas as pd
import polars_ds
import pyfixest
import statsmodels.api as sm
from scipy.interpolate import make_lsq_spline
from sklearn.linear_model import RidgeCV

import gramfit as gf

from .. import data, peers
from ..case import Case, Job, coefficients

ROWS, COLUMNS = 2_000_000, 8
FORMULA = data.formula(COLUMNS)


def cases(bench):
    def case(name, prepare, *arguments, rows=ROWS):
        return Case(f"features/{name}", partial(prepare, bench.rows(rows), *arguments))

    yield case("337k rows, factors of 16, 3 and 105", factors, [16, 3, 105], rows=337_000)
    yield case("10M rows, a factor of 5,000", factors, [5000], rows=10_000_000)
    yield case("2M x 8 in 10,000 groups", groups)
    yield case("2M x 8, HC1 errors", robust)
    yield case("2M x 8, 1,000 clusters", clustered)
    yield case("2M x 8, 4 responses", responses, 4)
    yield case("2M x 8, QR", qr)
    yield case("2M x 8, one ridge penalty", ridge)
    yield case("2M x 8, 50 ridge penalties", ridge_choice)
    yield case("predicting 2M x 8", predict)
    yield case("predicting 2M x 8, intervals", intervals)
    yield case("2M points, degree 5", polynomial)
    yield case("2M points, cubic spline", spline)


def feols(formula, frame, **options):
    return pyfixest.feols(formula, frame, lean=True, copy_data=False, store_data=False, **options)


def factors(rows, level_counts):
    X, y = data.regression(rows, 2)
    columns = {}
    for count in level_counts:
        codes = data.codes(rows, count)
        y = y + np.sin(codes)
        columns[f"f{count}"] = data.categorical(codes)
    frame = pd.DataFrame({"y": y, "x0": X[:, 0], "x1": X[:, 1], **columns})
    terms = " + ".join(columns)
    # pyfixest absorbs the factors, so it has only the two slopes to compare.
    return Job(
        lambda: coefficients(gf.lm(f"y ~ x0 + x1 + {terms}", frame))[1:3],
        {"pyfixest": lambda: feols(f"y ~ x0 + x1 | {terms}", frame, vcov="iid").coef()},
        bytes_read=int(frame.memory_usage().sum()),
    )


def grouped_frame(rows):
    return data.frame(*data.regression(rows, COLUMNS), group=data.codes(rows, rows // 200))


def groups(rows, read=lambda fits: fits.coef_table()["coef"]):
    frame = grouped_frame(rows)

    def theirs():
        fits = frame.group_by("group").agg(coef=peers.polars_ds_fit(COLUMNS)).sort("group")
        return np.roll(fits["coef"].list.to_array(COLUMNS + 1).to_numpy(), 1, axis=1).ravel()

    return Job(
        lambda: read(gf.lm(FORMULA, frame, by="group")),
        {"polars-ds": theirs},
        bytes_read=frame.estimated_size(),
    )


def robust(rows):
    X, y = data.regression(rows, COLUMNS)
    frame, design = data.frame(X, y), peers.with_ones(X)
    report = polars_ds.lin_reg_report(
        *data.names(COLUMNS), target="y", add_bias=True, std_err="hc1"
    )
    rivals = {
        "polars-ds": lambda: np.roll(frame.select(report).to_series().struct["hc1_se"], 1),
        "statsmodels": lambda: sm.OLS(y, design, hasconst=True).fit(cov_type="HC1").bse,
    }
    return Job(
        lambda: gf.lm(FORMULA, frame, cov="HC1").se, rivals, bytes_read=2 * frame.estimated_size()
    )


def clustered(rows):
    X, y = data.regression(rows, COLUMNS)
    frame = data.frame(X, y, firm=data.codes(rows, 1000)).to_pandas()
    return Job(
        lambda: gf.lm(FORMULA, frame, cluster="firm").se,
        {"pyfixest": lambda: feols(FORMULA, frame, vcov={"CRV1": "firm"}).se()},
        bytes_read=2 * int(frame.memory_usage().sum()),
    )


def responses(rows, count, columns=COLUMNS):
    X, y = data.regression(rows, columns)
    Y = y[:, None] + np.random.default_rng(4).standard_normal((rows, count))

    def theirs():
        unit = peers.ones(rows, X.dtype)
        mean = unit @ X / rows
        centred = X.T @ X - rows * np.outer(mean, mean)
        return np.linalg.solve(centred, X.T @ Y - np.outer(mean, unit @ Y)).T

    return Job(
        lambda: [coefficients(model)[1:] for model in gf.fit(X, Y).values()],
        {"NumPy normal equations": theirs},
        bytes_read=X.nbytes + Y.nbytes,
    )


def qr(rows):
    X, y = data.regression(rows, COLUMNS)
    return _on_arrays(X, y, lambda: coefficients(gf.fit(X, y, solver="qr")), peers.lstsq(X, y))


def ridge(rows):
    X, y = data.regression(rows, COLUMNS)
    rivals = {
        name: partial(peers.estimator, module.Ridge(alpha=1000.0), X, y)
        for name, module in peers.ESTIMATORS.items()
    }
    return _on_arrays(X, y, lambda: coefficients(gf.fit(X, y, alpha=1000.0)), rivals)


def ridge_choice(rows):
    X, y = data.regression(rows, COLUMNS)
    alphas = np.logspace(-3, 3, 50)
    return _on_arrays(
        X,
        y,
        lambda: coefficients(gf.fit(X, y, alpha="gcv", alphas=alphas)),
        {"scikit-learn": lambda: peers.estimator(RidgeCV(alphas), X, y)},
        # RidgeCV leaves one row out where gramfit uses GCV, so it may choose the next penalty.
        tolerance=10 / rows,
    )


def predict(rows):
    X, y = data.regression(rows, COLUMNS)
    model = gf.fit(X, y)
    intercept, slopes = model.coef[0], model.coef[1:]
    return _on_arrays(X, y, lambda: model.predict(X), {"NumPy": lambda: X @ slopes + intercept})


def intervals(rows):
    X, y = data.regression(rows, COLUMNS)
    design = peers.with_ones(X)
    model, theirs = gf.fit(X, y), sm.OLS(y, design).fit()
    rivals = {"statsmodels": lambda: theirs.get_prediction(design).conf_int(obs=True)}
    return _on_arrays(X, y, lambda: model.predict(X, interval="prediction")[:, 1:], rivals)


def polynomial(rows):
    x, y = _curve(rows)
    return _on_arrays(
        x,
        y,
        lambda: coefficients(gf.fit(x, y, basis=gf.basis.Polynomial(5))),
        {"NumPy polyfit": lambda: np.polyfit(x, y, 5)[::-1]},
    )


def spline(rows):
    x, y = _curve(rows)
    inner, grid = np.linspace(-1, 1, 10)[1:-1], np.linspace(-1, 1, 50)
    basis = gf.basis.Spline(knots=inner, bounds=(-1, 1))
    knots = np.r_[[-1] * 4, inner, [1] * 4]

    def ours():
        model = gf.fit(x, y, basis=basis)
        coefficients(model)
        return model.predict(grid)

    rivals = {"SciPy": lambda: make_lsq_spline(x, y, knots, method="norm-eq")(grid)}
    return _on_arrays(x, y, ours, rivals)


def _curve(rows):
    """Sorted, as SciPy's splines need."""
    random = np.random.default_rng(0)
    x = np.sort(random.uniform(-1, 1, rows))
    return x, np.sin(3 * x) + random.normal(0, 0.3, rows)


def _on_arrays(X, y, ours, rivals, **extras):
    return Job(ours, rivals, bytes_read=X.nbytes + y.nbytes, **extras)
