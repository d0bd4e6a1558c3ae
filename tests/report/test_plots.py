import io
import sys

import matplotlib
import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from matplotlib import pyplot
from numpy.testing import assert_allclose
from scipy import stats

import gramfit as gf


@pytest.fixture(autouse=True)
def _headless():
    matplotlib.use("Agg")
    yield
    pyplot.close("all")


@pytest.fixture
def frame():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"x": rng.uniform(1, 9, 81), "z": rng.normal(size=81)})
    table["g"] = rng.choice(list("abc"), 81, p=[0.2, 0.6, 0.2])
    table["w"] = rng.integers(1, 4, 81)
    table["y"] = np.log(table.x) + table.z + (table.g == "c") + rng.normal(0, 0.3, 81)
    return table


def as_svg(figure):
    out = io.StringIO()
    with matplotlib.rc_context({"svg.fonttype": "none"}):
        figure.savefig(out, format="svg")
    return out.getvalue()


def points(axes):
    scatters = [each for each in axes.collections if type(each).__name__ == "PathCollection"]
    xy = np.asarray(scatters[0].get_offsets())
    return xy[np.argsort(xy[:, 0])]


def test_the_fit_and_both_bands_equal_statsmodels(frame):
    formula = "y ~ np.log(x) + z + g"
    (axes,) = gf.lm(formula, frame).plot(frame, kind="fit", level=0.9).axes
    grid = axes.lines[0].get_xdata()
    assert (grid[0], grid[-1]) == (frame.x.min(), frame.x.max())
    fit, typical = smf.ols(formula, frame).fit(), {"z": frame.z.median(), "g": "b"}
    expected = fit.get_prediction(pd.DataFrame({"x": grid, **typical})).summary_frame(0.1)
    assert_allclose([line.get_ydata() for line in axes.lines], expected.drop(columns="mean_se").T)
    partial = fit.predict(frame.assign(**typical)) + fit.resid
    assert_allclose(points(axes)[:, 1], partial[np.argsort(frame.x)])


def test_with_one_input_the_points_are_the_data(frame):
    x, y = frame.x.to_numpy(), frame.y.to_numpy()
    (axes,) = gf.fit(x, y, basis=gf.basis.Gaussian(5)).plot(x, y, kind="fit").axes
    assert_allclose(points(axes), np.column_stack((x, y))[np.argsort(x)])


def test_the_fit_by_level(frame):
    (axes,) = gf.lm("y ~ g", frame).plot(frame, kind="fit").axes
    assert [label.get_text() for label in axes.get_xticklabels()] == ["a", "b", "c"]
    assert_allclose(axes.lines[0].get_ydata()[::3], frame.groupby("g").y.mean())


def test_residuals_quantiles_and_coefficients_from_one_pass(frame):
    fit = smf.wls("y ~ x + z", frame, weights=frame.w).fit()
    figure = gf.lm("y ~ x + z", frame, weights="w").plot(iter([frame[:30], frame[30:]]))
    _, residuals, qq, coefficients = figure.axes
    expected = np.column_stack((fit.fittedvalues, fit.wresid))
    assert_allclose(points(residuals), expected[np.argsort(expected[:, 0])])
    normal = stats.norm.ppf((np.arange(81) + 0.5) / 81)
    assert_allclose(points(qq), np.column_stack((normal, np.sort(fit.wresid))), atol=1e-12)
    intervals = np.array(coefficients.collections[0].get_segments())[:, :, 0]
    assert_allclose(intervals, fit.conf_int()[1:])


def test_many_sorted_rows_are_sampled_evenly_and_keep_their_outliers():
    x = np.linspace(0, 1, 1_200_000)
    y = x + np.random.default_rng(0).normal(size=len(x))
    y[777_777] = 500
    model = gf.fit(x, y)
    fit, residuals, qq, _ = model.plot(x, y).axes
    assert len(points(fit)) == 10_000
    assert stats.kstest(points(fit)[:, 0], "uniform").pvalue > 0.01
    assert residuals.get_ylim()[1] < 20
    assert "out to 499" in residuals.get_legend().get_texts()[-1].get_text()
    assert len(points(qq)) < 600
    assert points(qq)[-1, 1] == pytest.approx(model.residuals(x, y).max())
    middle = points(qq)[np.abs(points(qq)[:, 0]) < 3]
    assert_allclose(middle[:, 1], middle[:, 0], atol=0.03)


@pytest.mark.parametrize(
    ("formula", "options"),
    [
        ("y ~ 1", {}),
        ("y ~ x + g", {"alpha": 1}),
        ("y ~ x + I(2 * x) + x:g - 1", {"cov": "HC1"}),
        ("x ~ I(3 * x)", {}),
        ("y ~ I(1 / sign)", {}),
        ("y ~ day + offset(z)", {"weights": "w", "weight_kind": "frequency"}),
        ("y ~ C(w) + w:z + flag", {}),
        ("y ~ C(row)", {}),
    ],
)
def test_awkward_models_are_drawn(frame, formula, options):
    frame = frame.assign(sign=np.sign(frame.z) * np.where(frame.z > 0, 398, 1), row=frame.index)
    frame = frame.assign(flag=frame.z > 0, low=frame.x - frame.w)
    frame["day"] = pd.date_range("2020-01-01", periods=len(frame))
    figure = gf.lm(formula, frame, **options).plot(frame)
    assert points(figure.axes[1]).shape == (81, 2)
    assert np.isfinite(figure.axes[2].lines[0].get_xydata()).all()


@pytest.mark.parametrize("formula", ["y ~ log(x - low)", "y ~ x + w + low"])
def test_an_input_that_cannot_vary_alone_gives_observed_against_fitted(frame, formula):
    frame = frame.assign(low=frame.x - frame.w)
    (axes,) = gf.lm(formula, frame).plot(frame, kind="fit").axes
    assert axes.get_title("left") == "Observed against fitted"
    assert_allclose(np.sort(points(axes)[:, 1]), np.sort(frame.y))


def test_names_stay_text(frame):
    hostile = r"_$\frac{$ x"
    frame = frame.rename(columns={"x": hostile, "y": "$a$"}).replace({"g": {"c": "$\\no$\x1b"}})
    model = gf.lm("`$a$` ~ . - w", frame)
    assert hostile in as_svg(model.plot(frame))
    assert hostile in as_svg(model.plot(kind="ridge"))
    assert r"$\no$\x1b" in as_svg(model.plot(frame, kind="fit", x="g"))
    assert "`$a$` ~ g" in as_svg(gf.bias_variance(["`$a$` ~ g", "`$a$` ~ z"], frame).plot())


def test_the_ridge_path(frame):
    path = gf.ridge_path("y ~ x + z", frame, alphas=[10, 0, 1], folds=3)
    left, right = path.plot().axes
    assert_allclose(left.lines[1].get_ydata(), path.coef[[1, 2, 0], 2] * frame.z.std(ddof=0))
    assert_allclose(right.lines[1].get_ydata(), path.cv[[1, 2, 0]])
    assert right.lines[-1].get_xdata()[0] == path.alpha


def test_the_trade_off_marks_its_minimum_on_given_axes(frame):
    result = gf.bias_variance("y ~ poly(x, {size}) + z", frame, sizes=range(1, 7))
    figure, axes = pyplot.subplots()
    assert result.plot(ax=axes) is figure
    assert axes.lines[-1].get_xydata().tolist() == [[result.best_value, result.loss.min()]]


def test_refusals(frame, monkeypatch):
    model = gf.lm("y ~ x", frame)
    with pytest.raises(ValueError, match="kind must be one of"):
        model.plot(frame, kind="pie")
    with pytest.raises(TypeError, match="needs the data"):
        model.plot(kind="qq")
    with pytest.raises(gf.DataError, match="no input 'q'"):
        model.plot(frame, x="q")
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    with pytest.raises(ModuleNotFoundError, match=r"gramfit\[plot\]"):
        model.plot()


def test_one_axes_gets_the_fit(frame):
    _, axes = pyplot.subplots()
    gf.lm("y ~ x", frame).plot(frame, ax=axes)
    assert (axes.get_xlabel(), axes.get_ylabel()) == ("x", "y")


def test_each_level_of_an_interacting_factor_has_its_own_line(frame):
    (axes,) = gf.lm("y ~ x * g", frame).plot(frame, kind="fit").axes
    lines = [line for line in axes.lines if line.get_linewidth() > 1 and len(line.get_xdata())]
    for line, (_, rows) in zip(lines, frame.groupby("g"), strict=True):
        x, fit = line.get_data()
        assert (x[0], x[-1]) == (rows.x.min(), rows.x.max())
        assert_allclose(fit, np.polyval(np.polyfit(rows.x, rows.y, 1), x))
    assert_allclose(points(axes), frame.sort_values("x")[["x", "y"]])
    assert axes.get_ylabel() == "y"


def test_adjusted_points_say_so(frame):
    (axes,) = gf.lm("y ~ x * g + z", frame).plot(frame, kind="fit").axes
    assert axes.get_ylabel() == "y, adjusted"


def test_a_factor_of_many_levels_does_not_crowd_out_the_slopes(frame):
    model = gf.lm("y ~ x + g + C(firm)", frame.assign(firm=np.arange(81) % 50))

    def shown(**options):
        return [x.get_text() for x in model.plot(**options).axes[0].get_yticklabels()]

    assert shown() == ["x", "g[T.b]", "g[T.c]"]
    assert shown(terms=["g[T.c]", "x"]) == ["g[T.c]", "x"]
    assert len(shown(terms="C(firm)")) == 49
    with pytest.raises(gf.DataError, match="no term 'firm'"):
        shown(terms="firm")


def test_leverage_and_scale_equal_statsmodels(frame):
    model, fitted = gf.lm("y ~ x + g", frame), smf.ols("y ~ x + g", frame).fit()
    theirs = fitted.get_influence()
    standardized = theirs.resid_studentized_internal
    wanted = {
        "leverage": np.c_[theirs.hat_matrix_diag, standardized],
        "scale": np.c_[fitted.fittedvalues, np.sqrt(abs(standardized))],
    }
    for kind, xy in wanted.items():
        (axes,) = model.plot(frame, kind=kind).axes
        assert_allclose(points(axes), xy[np.argsort(xy[:, 0])])
    named = [int(text.get_text()) for text in model.plot(frame, kind="leverage").axes[0].texts]
    assert named == np.argsort(-theirs.cooks_distance[0])[:3].tolist()
