import io
import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose

import gramfit as gf
from gramfit import _core
from gramfit.basis import Fourier, Gaussian, Polynomial, Spline, Wavelet

RANDOM = np.random.default_rng(0)
SAMPLES = {
    "normal": RANDOM.normal(size=5000),
    "sorted": np.sort(RANDOM.lognormal(sigma=30, size=5000)),
    "ties": RANDOM.integers(-3, 4, 5000) * 0.1,
    "neighbours": 1.7e9 + np.spacing(1.7e9) * RANDOM.permutation(5000),
    "outlier": np.r_[-1e300, RANDOM.uniform(size=4999)],
    "zeros": np.r_[np.zeros(1000), RANDOM.normal(size=4000) * 1e-310],
}
PLACED = ["poly(x, 3)", "scale(x)", "gauss(x, 4)", "wavelet(x, 2)", "bs(x, 6)", "ns(x, 4)"]


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("sample", SAMPLES)
def test_quantiles_are_exact_with_few_bins(sample, weighted):
    values, probabilities = SAMPLES[sample], [0.1, 1 / 3, 0.5, 0.999]
    counts = 1 + np.arange(5000) % 3 * weighted
    search = _core.GroupQuantiles(1, probabilities, -np.inf, np.inf)
    while not search.is_done:
        total = search.histograms(300, 64)
        for rows in np.array_split(np.arange(5000), 23):
            part = search.histograms(300, 64)
            part.add(values[rows], counts[rows] * 1.0, None)
            total.merge(pickle.loads(pickle.dumps(part)))
        search.narrow(total)
    expected = np.quantile(np.repeat(values, counts), probabilities)
    assert_allclose(
        search.quantiles()[0], expected, rtol=1e-15 if sample == "neighbours" else 1e-12
    )


def test_quantiles_count_only_what_lies_between_the_bounds():
    x = np.linspace(0, 3, 301) ** 2
    knots = np.quantile(x[(x >= 1) & (x <= 4)], [1 / 3, 2 / 3])
    found, given = Spline(5, bounds=[1, 4]), Spline(knots=knots, bounds=[1, 4])
    assert_allclose(gf.fit(x, np.sin(x), basis=found).coef, gf.fit(x, np.sin(x), basis=given).coef)


def test_knots_come_from_all_of_a_sorted_source():
    x = np.sort(np.random.default_rng(1).lognormal(size=600_000))
    given = Spline(knots=np.quantile(x, [0.25, 0.5, 0.75]), bounds=[x[0], x[-1]])
    found = gf.fit(x, np.sin(x), basis=Spline(6))
    assert_allclose(found.coef, gf.fit(x, np.sin(x), basis=given).coef, rtol=1e-9)


@pytest.mark.parametrize("term", PLACED)
def test_rows_left_out_of_the_fit_have_no_say(term):
    x = np.linspace(0, 1, 50) ** 2
    clean = {"x": x, "y": np.sin(9 * x), "g": ["a", "b"] * 25, "w": np.ones(50), "use": np.ones(50)}
    is_from_r = not term.startswith(("gauss", "wavelet"))
    extra = {
        "x": [np.nan, np.nan, 7, 6] if is_from_r else [9, 8, 7, 6],
        "y": [np.nan, 1, 1, 1],
        "g": ["a", None, "a", "a"],
        "w": [1, 1, 0, 1],
        "use": [1, 1, 1, 0],
    }
    messy = {name: [*extra[name], *clean[name]] for name in clean}
    model = gf.lm(f"y ~ {term} + g", messy, weights="w", where="use == 1")
    assert_allclose(model.coef, gf.lm(f"y ~ {term} + g", clean).coef, atol=1e-10)


@pytest.mark.parametrize(
    ("terms", "expected"),
    [
        (
            "ns(x, 2) + bs(z, 4)",
            [
                0.841542229958,
                1660.8261832,
                1275.50336122,
                -27.6649455262,
                -144.789309365,
                -1096.72243295,
                -1542.38644966,
            ],
        ),
        ("poly(x, 2) + scale(z)", [-0.286831548801, 4.98404537111, -4.5265714348, -2.47176559834]),
    ],
)
def test_the_bases_of_r_count_rows_that_lack_another_column(terms, expected):
    # x = (1:12)^2; z = sqrt(1:12); y = sin(1:12); y[c(2, 12)] = NA; z[5] = NA; coef(lm(y ~ ...))
    rows = np.arange(1.0, 13)
    data = {"x": rows**2, "z": np.sqrt(rows), "y": np.sin(rows)}
    data["y"][[1, 11]] = data["z"][4] = np.nan
    assert_allclose(gf.lm(f"y ~ {terms}", data).coef, expected, rtol=1e-9)


def test_groups_do_not_borrow_a_placement_from_each_other():
    x = np.arange(20.0) ** 2
    data = {"x": x, "y": np.sin(x), "g": ["a"] * 10 + ["b"] * 10}
    alone = gf.lm("y ~ ns(x, 2)", data, where="g == 'a'")
    assert_allclose(gf.lm("y ~ ns(x, 2)", data, by="g")["a"].coef, alone.coef)
    given = "y ~ ns(x, knots=50, bounds=[0, 400])"
    alone = gf.lm(given, data, where="g == 'a'")
    assert_allclose(gf.lm(given, data, by="g")["a"].coef, alone.coef)


@pytest.mark.parametrize("term", PLACED)
def test_frequency_weights_place_a_basis_as_repeated_rows_do(term):
    x, counts = np.linspace(0, 1, 40), 1 + np.arange(40) // 8
    data = {"x": x, "y": np.sin(9 * x)}
    repeated = {name: np.repeat(column, counts) for name, column in data.items()}
    model = gf.lm(f"y ~ {term}", data, weights=counts, weight_kind="frequency")
    assert_allclose(model.coef, gf.lm(f"y ~ {term}", repeated).coef, atol=1e-10)


class Pipe(io.BytesIO):
    def seekable(self):
        return False


@pytest.mark.parametrize(
    ("term", "advice", "complete"),
    [
        ("poly(x, 2)", "raw=True", "poly(x, 2, raw=True)"),
        ("gauss(x, 3)", "bounds=", "gauss(x, 3, bounds=[1, 9])"),
        ("fourier(x, 1)", "period=", "fourier(x, 1, period=7)"),
        ("ns(x, 2)", "knots=.*bounds=", "ns(x, knots=5, bounds=[1, 9])"),
    ],
)
def test_one_pass_sources_are_told_what_to_give(term, advice, complete):
    data = {"x": np.arange(1, 10), "y": np.arange(9) % 4}
    text = ("x,y\n" + "".join(f"{x},{y}\n" for x, y in zip(*data.values(), strict=True))).encode()
    with pytest.raises(gf.FormulaError, match=f"only once.*{advice}"):
        gf.lm(f"y ~ {term}", Pipe(text))
    with pytest.raises(gf.FormulaError, match=f"accumulator.*{advice}"):
        gf.Accumulator(f"y ~ {term}").update(data)
    expected = gf.lm(f"y ~ {complete}", data).coef
    assert_allclose(gf.lm(f"y ~ {complete}", Pipe(text)).coef, expected)


def test_a_basis_is_placed_anew_for_each_fit():
    basis, x = Gaussian(3), np.linspace(0, 1, 20)
    first, second = (gf.fit(scale * x, np.sin(x), basis=basis) for scale in (1, 1000))
    assert_allclose(first.coef, second.coef)


def test_knots_on_dates():
    days = np.datetime64("2024-01-01") + np.arange(60).astype("m8[D]")
    data = {"t": days, "d": days.astype(float), "y": np.sqrt(np.arange(60))}
    by_date = gf.lm("y ~ ns(t, knots=c('2024-01-31'))", data)
    assert_allclose(by_date.coef, gf.lm("y ~ ns(d, knots=19753)", data).coef)


@pytest.mark.parametrize(
    ("term", "x", "message"),
    [
        ("gauss(x, 3)", [2, 2, 2, 2], "2 in every row"),
        ("poly(x, 3)", [1, 2, 3, 3], "the most it supports is 2"),
        ("bs(x, 4)", [0, 0, 0, 1], "ties"),
        ("bs(x, knots=9)", [1, 2, 3, 4], "between the bounds"),
        ("ns(x, 2)", [np.nan] * 4, "no rows are left"),
        ("gauss(x, 3)", [-1e308, 0, 1, 1e308], "Rescale"),
    ],
)
def test_data_that_cannot_carry_a_basis(term, x, message):
    with pytest.raises((gf.DataError, gf.FormulaError), match=message):
        gf.lm(f"y ~ {term}", {"x": x, "y": [1, 2, 3, 4]})


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Polynomial(0), "degree"),
        (lambda: Polynomial(2.5), "degree"),
        (lambda: Gaussian(), "count"),
        (lambda: Gaussian(3, width=0), "width"),
        (lambda: Gaussian(centers=[1]), "width"),
        (lambda: Gaussian(centers=[1, np.nan]), "finite"),
        (lambda: Fourier(2, bounds=[1, 0]), "lower one first"),
        (lambda: Wavelet(2, "morlet"), "haar"),
        (lambda: Spline(2), "df"),
        (lambda: Spline(9, knots=[1]), "df or knots"),
    ],
)
def test_bad_options(make, message):
    with pytest.raises(gf.FormulaError, match=message):
        make()
