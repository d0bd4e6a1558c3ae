"""Factors, dependent columns, groups and folds on enough rows for the fast kernel to be tried."""

import re
from fractions import Fraction
from functools import reduce

import numpy as np
import pytest

import gramfit as gf
from exact import ExactFit

ROWS = 5000


def draw(seed, rows=ROWS):
    rng = np.random.default_rng(seed)
    x, z, u, v, noise = rng.normal(size=(5, rows))
    g, h = rng.integers(4, size=rows), rng.integers(3, size=rows)
    time, count = 1.7e9 + np.arange(rows), rng.poisson(3, rows)
    return {
        "y": x - z + u + np.sin(g) + h + noise,
        "x": x,
        "z": z + 1e6,
        "u": 1e-7 * u,
        "v": v,
        "g": g,
        "h": h,
        "many": rng.integers(24, size=rows),
        "nested": 2 * g + (v > 0),
        "sorted": np.arange(rows) // (rows // 3 + 1),
        "size": np.array([0.1, 7.3, -2.9, 1e3 / 7])[g],
        "near_size": 1e8 * g + v,
        "additive": 0.25 * g**2 + 0.125 * h,
        "dose": np.where(g == 2, 0, 5 + v),
        "level_fit": x + 3 * g + 1e-8 * noise,
        **{f"is{level}": 1.0 * (g == level) for level in range(4)},
        "is3_nearly": (g == 3) + 1e-8 * v,
        # Its sums are those of whole numbers, but rounding has hidden a fraction from them.
        "is3_but_one": np.where(np.arange(rows) == 77, 3e-7, 1.0 * (g == 3)),
        "rare": 1.0 * (np.arange(rows) % 400 == 1),
        "common": 1.0 * (np.arange(rows) % 400 != 1),
        "count": count,
        "total": count + h + 2000,
        "t": time,
        "t2": (time - 1.699e9) ** 2,
        "x_again": x + 1e-8 * v,
        "x_plus_v": np.float32(x).astype(float) + np.float32(v),
        "x32": np.float32(x).astype(float),
        "v32": np.float32(v).astype(float),
    }


# Each formula, with the columns that are redundant.
MODELS = {
    "y ~ x + z + u + C(g)": (),
    "y ~ x + z + u + C(many)": (),
    "y ~ x + z + C(g) + C(h) + C(sorted)": (),
    "y ~ x + z + C(g) * C(h)": (),
    "y ~ x + z + C(g) + C(nested)": tuple(f"C(nested)[T.{level}]" for level in (3, 5, 7)),
    "y ~ x + z + C(g) + size": ("size",),
    "y ~ x + z + C(h) + size": (),
    "y ~ x + z + C(g) + C(h) + additive": ("additive",),
    "y ~ x + z + C(g) + near_size": (),
    "level_fit ~ x + z + u + C(g)": (),
    "y ~ (x + z) * C(g) + u": (),
    "y ~ z + near_size * C(g) + C(h)": (),
    "y ~ x + C(g) + dose:C(g)": ("C(g)[2]:dose",),
    "y ~ x + z + is0 + is1 + is2 + is3 + u": ("is3",),
    "y ~ x + z + is0 + is1 + is2 + is3_nearly + u": (),
    "y ~ x + z + is0 + is1 + is2 + is3_but_one + u": (),
    "y ~ x + z + C(g) + is1 + u": ("is1",),
    "y ~ x + rare + common + z": ("common",),
    "y ~ x + count + h + total + z": ("total",),
    "y ~ x + t + t2 + z + u": (),
    "y ~ x + t + t2 + z + C(g)": (),
    "y ~ z + x + u + x_again + C(h)": (),
    "y ~ z + x32 + v32 + u + x_plus_v": ("x_plus_v",),
}


def column(table, name):
    def part(text):
        level = re.fullmatch(r"C\((\w+)\)\[(?:T\.)?(\d+)\]", text)
        return 1.0 * (table[level[1]] == int(level[2]) if level else table[text])

    return reduce(np.multiply, map(part, name.split(":")))


def exact_fit(model, table):
    kept = [name for name in model.names[1:] if name not in model.aliased]
    X = np.column_stack([column(table, name) for name in kept])
    complete = ~np.isnan(X).any(axis=1)
    weights = table["w"][complete] if "w" in table else None
    return ExactFit(X[complete], table[model.response][complete], weights)


def assert_ten_digits(model, exact, aliased=()):
    assert tuple(model.aliased) == aliased
    kept = ~np.isnan(model.coef)
    assert exact.slope_error(model.coef[kept]) < 1e-10
    np.testing.assert_allclose(model.se[kept], exact.se, rtol=1e-10)
    np.testing.assert_allclose(model.sse, exact.sse, rtol=1e-10)


def rows_of(table, rows):
    return {name: values[rows] for name, values in table.items()}


def with_weights_and_gaps(table):
    rng = np.random.default_rng(0)
    rows = len(table["y"])
    kept = (rng.random(rows) > 0.1) | (np.arange(rows) < 100)
    gaps = (np.arange(rows) > 1000) & (rng.random(rows) < 0.02)
    return table | {
        "w": rng.lognormal(size=rows) * kept,
        **{name: np.where(gaps, np.nan, table[name]) for name in ("x", "z")},
    }


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("formula", MODELS)
def test_ten_digits_whole_merged_and_in_folds(formula, weighted):
    table, options = draw(1), {}
    if weighted:
        table, options = with_weights_and_gaps(table), {"weights": "w"}
    model = gf.lm(formula, table, **options)
    exact = exact_fit(model, table)
    pieces = [
        gf.Accumulator(formula, **options).update(rows_of(table, rows))
        for rows in np.split(np.arange(ROWS), [1500, 1530, 3400])
    ]
    folded = gf.Accumulator(formula, folds=3, **options).update(table)
    for each in (model, sum(pieces).fit(), folded.fit()):
        assert_ten_digits(each, exact, MODELS[formula])


@pytest.mark.parametrize("formula", [text for text in MODELS if "h" not in text])
def test_ten_digits_in_a_few_groups(formula):
    table = draw(2, 2 * ROWS)
    for group, model in gf.lm(formula, table, by="h").items():
        if "but_one" in formula and group != table["h"][77]:
            assert tuple(model.aliased) == ("is3_but_one",)
            continue
        own = rows_of(table, table["h"] == group)
        assert_ten_digits(model, exact_fit(model, own), MODELS[formula])


def test_groups_that_come_late_or_have_few_rows_across_several_pieces():
    table = draw(3, 30_000)
    table["by"] = np.where(np.arange(30_000) > 25_000, 2, table["h"] % 2)
    table["by"][[5, 9000, 9001, 17_000, 22_000, 29_998, 29_999]] = 3
    table["z"] = np.where(table["by"] == 1, table["x_again"], table["z"])
    for group, model in gf.lm("y ~ x + z + u", table, by="by").items():
        assert_ten_digits(model, exact_fit(model, rows_of(table, table["by"] == group)))


@pytest.mark.parametrize("dtype", ["float64", "float32", "int32"])
@pytest.mark.parametrize("columns", [1, 8, 10, 13])
@pytest.mark.parametrize("flaw", ["none", "missing value", "zero weight", "missing group"])
def test_groups_of_a_matrix_in_c_order(flaw, columns, dtype):
    """Its rows are read where they lie, until one of them proves not to be kept."""
    rng = np.random.default_rng(columns)
    rows = 9001 if columns > 1 else 30_001
    X = (100 * rng.normal(3, size=(rows, columns))).astype(dtype)
    y, by = X.sum(axis=1) + 100 * rng.normal(size=rows), rng.choice([0.0, 1, 1, 1, 2], rows)
    weights = rng.lognormal(size=rows) if flaw == "zero weight" or columns == 10 else None
    if flaw != "none":
        flawed = {"missing value": y, "zero weight": weights, "missing group": by}[flaw]
        flawed[[4000, -1]] = 0 if flaw == "zero weight" else np.nan
    fits = gf.fit(X, y, by=by, weights=weights, missing="drop")
    assert fits.coef_table()["n"][:: columns + 1].sum() == rows - 2 * (flaw != "none")
    own = (by == 2) & ~np.isnan(y)
    exact = ExactFit(X[own].astype(float), y[own], None if weights is None else weights[own])
    assert_ten_digits(fits[2], exact)


@pytest.mark.parametrize(
    ("names", "aliased"),
    [("t t2 z", ()), ("x u x_again z", ()), ("is0 is1 is2 is3 z", ("x17",))],
)
def test_dependent_columns_of_a_wide_matrix_in_c_order(names, aliased):
    """Their products are made again where the rows lie."""
    rows = 1100
    table, others = draw(14, rows), np.random.default_rng(15).normal(3, size=(14, rows))
    X = np.ascontiguousarray(np.transpose([*others, *(table[name] for name in names.split())]))
    exact = ExactFit(np.delete(X, [int(name[1:]) for name in aliased], axis=1), table["y"])
    assert_ten_digits(gf.fit(X, table["y"]), exact, aliased)
    assert_ten_digits(gf.fit(X, np.column_stack((table["v"], table["y"])))["y1"], exact, aliased)


def test_folds_name_the_first_bad_row():
    X, y = np.random.default_rng(0).normal(size=(9000, 10)), np.ones(9000)
    X[[5000, 5001, 5002, 5003, 5040], 3] = np.inf
    with pytest.raises(gf.DataError, match="row 5000, column 'x3'"):
        gf.Accumulator(folds=5).update(X, y)


@pytest.mark.parametrize(
    ("smaller", "aliased"),
    [("y ~ x + C(g) + size", ("size",)), ("y ~ x + C(h) + size", ()), ("y ~ x + z", ())],
)
def test_refits_keep_the_digits_and_the_redundant_column(smaller, aliased):
    table = with_weights_and_gaps(draw(4))
    model = gf.lm("y ~ x + z + C(g) + C(h) + size", table, weights="w").refit(smaller)
    assert_ten_digits(model, exact_fit(model, table), aliased)


@pytest.mark.parametrize("first", ["size", "is0 + is1 + is2 + is3"])
def test_a_dependence_that_later_rows_barely_break(first):
    early, late = draw(5), draw(6, 40)
    for name in ("size", "is3"):
        late[name] = late[name] * (1 + 1e-6 * late["v"])
    formula = f"y ~ x + z + {first}" + " + C(g)" * (first == "size")
    model = gf.Accumulator(formula).update(early).update(late).fit()
    both = {name: np.r_[early[name], late[name]] for name in early}
    assert_ten_digits(model, exact_fit(model, both))


@pytest.mark.parametrize("formula", ["y ~ x + z + C(g)", "y ~ x * C(g) + z", "y ~ x + is0 + is1"])
def test_zeros_and_exact_fits_stay_exact(formula):
    table = draw(7)
    table |= {"x": np.round(64 * table["x"]), "zero": np.zeros(ROWS)}
    table["y"] = 3 * table["x"] + 5 * table["is1"]
    model = gf.lm(formula + " + zero", table)
    assert tuple(model.aliased) == ("zero",)
    assert model.sse == 0
    nothing = gf.lm(formula.replace("y", "zero"), table)
    assert nothing.sse == nothing.sst == 0
    assert not nothing.coef.any()


@pytest.mark.parametrize("levels", [300, 4000])
@pytest.mark.parametrize("between", [1, 1e7])
def test_many_levels_against_exact_centring(levels, between):
    """With 4,000 levels the cells are too many for the fast kernel."""
    table = draw(8)
    codes = np.random.default_rng(9).integers(levels, size=ROWS)
    table |= {"g": codes, "x": table["x"] + between * np.sin(codes)}

    def centred(name):
        values = np.array([Fraction(value) for value in table[name]])
        totals = np.zeros(levels, object)
        np.add.at(totals, codes, values)
        return values - totals[codes] / np.bincount(codes).astype(object)[codes]

    exact = ExactFit(np.column_stack([centred(name) for name in "xzu"]), centred("y"), None, False)
    model = gf.lm("y ~ x + z + u + C(g)", table)
    assert exact.slope_error(model.coef[1:4]) < 1e-10
    np.testing.assert_allclose(model.sse, exact.sse, rtol=1e-10)


@pytest.mark.parametrize(
    ("formula", "options"),
    [
        ("y ~ x + z + C(g) + size", {}),
        ("y ~ x * C(g) + z", {"cov": "HC1"}),
        ("y ~ x + is0 + is1 + is2 + is3", {"by": "h"}),
        ("y ~ x + z + C(g)", {"alpha": "cv"}),
    ],
)
def test_the_count_of_threads_changes_no_bit(formula, options):
    table = draw(10, 400_000)
    tables = [gf.lm(formula, table, threads=n, **options).coef_table() for n in (1, 2, 7)]
    assert len({each["coef"].tobytes() + each["se"].tobytes() for each in tables}) == 1


@pytest.mark.parametrize("weighted_rows", [0, 700])
def test_many_factors_whose_pairs_are_counted_in_bits(weighted_rows):
    """One factor outgrows the bits half way, and so do the weights, if there are any."""
    rng = np.random.default_rng(11)
    rows = 2000
    table = with_weights_and_gaps(draw(11, rows))
    table["w"][: rows - weighted_rows] = rng.random(rows - weighted_rows) > 0.1
    table |= {f"f{j}": rng.integers(2 + j % 2, size=rows) for j in range(7)}
    table["late"] = np.where(np.arange(rows) < 900, table["g"], rng.integers(26, size=rows))
    terms = " + ".join(f"C(f{j})" for j in range(7))
    model = gf.lm(f"y ~ x + {terms} + C(late)", table, weights="w")
    assert_ten_digits(model, exact_fit(model, table))


@pytest.mark.parametrize("weighted", [False, True])
def test_many_factors_that_are_summed_a_few_at_a_time(weighted):
    rng = np.random.default_rng(13)
    table = with_weights_and_gaps(draw(13)) if weighted else draw(13)
    table |= {f"f{j}": rng.integers(2 + j % 3, size=ROWS) for j in range(9)}
    terms = " + ".join(f"C(f{j})" for j in range(9))
    formula = f"y ~ x + z + {terms} + C(f0):C(f8) + C(g) + size"
    model = gf.lm(formula, table, weights="w" if weighted else None)
    assert_ten_digits(model, exact_fit(model, table), ("size",))


@pytest.mark.parametrize("formula", ["y ~ x + z + C(h)", "y ~ x * C(h) + z"])
@pytest.mark.parametrize("weighted", [False, True])
def test_many_small_groups_with_a_factor_over_several_parts(formula, weighted):
    rows = 1_300_000
    rng = np.random.default_rng(12)
    x, z, noise = rng.normal(size=(3, rows))
    h = np.where(np.arange(rows) < rows // 2, 2 - rng.integers(2, size=rows), np.arange(rows) % 3)
    by = np.minimum(rng.geometric(4e-4, rows), 9000)
    table = {"y": x + h + noise, "x": x + 1e7 * h, "z": z + 1e6, "h": h, "by": by}
    table |= {"w": rng.lognormal(size=rows)} if weighted else {}
    options = {"by": "by", "weights": "w" if weighted else None}
    fits = [gf.lm(formula, table, threads=count, **options) for count in (1, 5)]
    for group in (1, 3000, 7000, 9000):
        one, other = (each[group] for each in fits)
        assert one.coef.tobytes() == other.coef.tobytes()
        assert_ten_digits(one, exact_fit(one, rows_of(table, by == group)))
