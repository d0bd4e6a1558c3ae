import copy
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import gramfit as gf
from support import close, same_bits, same_fit


def test_fitting_does_not_end_the_updates(table):
    accumulator = gf.Accumulator("y ~ a + g").update(table[:50]).update(table[50:100])
    early, twin = accumulator.fit(), copy.copy(accumulator)
    accumulator.update(table[100:200]).update(table[200:])
    same_fit(early, gf.lm("y ~ a + g", table[:100]))
    same_fit(early.refit(), twin.fit())
    same_fit(accumulator.fit(), gf.lm("y ~ a + g", table))


def test_adding_leaves_both_sides_alone(table):
    left, right = (gf.Accumulator("y ~ a").update(table).update(table) for _ in range(2))
    total = left + right
    empty = gf.Accumulator("y ~ a").merge(right)
    right.update(table)
    assert [each.n for each in (left, right, total, empty)] == [600, 900, 1200, 600]
    assert left.merge(left).n == 1200


def test_a_model_is_not_changed_through_its_accumulator(table):
    model = gf.lm("y ~ poly(a, 2)", table[:100])
    continued = model.accumulator().update(table[100:200]).update(table[200:]).fit()
    assert model.n == 100
    close(continued.predict(table), gf.lm("y ~ poly(a, 2)", table).predict(table))


def test_frames_are_matched_by_name(table):
    accumulator = gf.Accumulator().update(table[["a", "b"]][:100], table.y[:100])
    model = accumulator.update(table[["b", "a"]][100:], table.y[100:]).fit()
    same_fit(model, gf.lm("y ~ a + b", table))
    with pytest.raises(gf.DataError, match="no column 'b'"):
        accumulator.update(table[["a", "c"]], table.y)


def test_every_update_must_be_alike(table):
    X = table[["a", "b"]].to_numpy()
    plain = gf.Accumulator().update(X, table.y)
    weighted = gf.Accumulator().update(X, table.y, weights=table.w)
    for call, message in (
        (lambda: plain.update(X[:, :1], table.y), "must have 2 columns"),
        (lambda: plain.update(X, table.y[1:]), "equally long"),
        (lambda: plain.update(X, X), "y must have"),
        (lambda: plain.update(X, table.y, weights=table.w), "had no weights="),
        (lambda: weighted.update(X, table.y), "had weights="),
    ):
        with pytest.raises(gf.DataError, match=message):
            call()
    assert plain.n == weighted.n == 300


@pytest.mark.parametrize("failure", [KeyboardInterrupt, gf.DataError])
def test_failed_update_changes_nothing(table, failure):
    accumulator = gf.Accumulator("y ~ a + g").update(table).update(table)
    before = pickle.dumps(accumulator)
    accumulator.update(table[:0])

    def pieces():
        yield table.assign(g="new")
        if failure is KeyboardInterrupt:
            raise KeyboardInterrupt
        yield table.assign(a=np.inf)

    with pytest.raises(failure):
        accumulator.update(pieces())
    assert accumulator == pickle.loads(before)


def test_update_past_a_limit_changes_nothing():
    count = gf._core.limits["levels"] // 2 + 1
    accumulator = gf.Accumulator("y ~ C(g)")
    for _ in range(2):
        accumulator.update({"g": np.arange(count), "y": np.ones(count)})
    with pytest.raises(gf.DataError, match="the limit"):
        accumulator.update({"g": np.arange(count, 2 * count), "y": np.ones(count)})
    assert accumulator.n == 2 * count
    assert len(accumulator._sample.sums.levels(0)) == count


def test_failed_first_update_settles_nothing(table):
    accumulator = gf.Accumulator()
    with pytest.raises(gf.DataError):
        accumulator.update([[1, 2, np.nan]], [1])
    assert accumulator.update(table.a.values, table.y).fit().rank == 2


@pytest.mark.parametrize(
    ("formula", "options", "message"),
    [
        ("y ~ b", {}, "formula"),
        ("y ~ a - 1", {}, "formula"),
        ("y ~ a", {"weights": "w"}, "weights"),
        ("y ~ a", {"where": "b > 2"}, "where"),
        ("y ~ a", {"by": "g"}, "by"),
        ("y ~ a", {"solver": "qr"}, "solver"),
    ],
)
def test_unlike_sums_do_not_merge(table, formula, options, message):
    other = gf.Accumulator(formula, **options).update(table)
    with pytest.raises(gf.DataError, match=f"differ in {message}"):
        gf.Accumulator("y ~ a").update(table) + other


def test_unlike_weights_and_bases_do_not_merge(table):
    kinds = ("precision", "frequency")
    with pytest.raises(gf.DataError, match="weight_kind"):
        sum(gf.Accumulator("y ~ a", weights="count", weight_kind=k).update(table) for k in kinds)
    with pytest.raises(gf.DataError, match="bases"):
        sum(gf.lm("y ~ bs(a, 5)", rows).accumulator() for rows in (table[:150], table[150:]))
    with pytest.raises(gf.DataError, match="cannot merge"):
        sum(gf.Accumulator(basis=gf.basis.Polynomial(d)).update(table.a, table.y) for d in (2, 3))
    with pytest.raises(gf.DataError, match="formula"):
        gf.Accumulator("y ~ a") + gf.Accumulator("y ~ b").update(table)


def test_spelling_does_not_stop_a_merge(table):
    total = gf.Accumulator("y~a+log(b)").update(table) + gf.Accumulator("y ~ a + log( b )").update(
        table
    )
    assert (total + gf.Accumulator("y ~ a+log(b)")).n == 600
    formula = "Y ~ np.log(`b`) + I(a**2) + C(g, 'v')"
    part = gf.lm(formula, table).accumulator()
    assert (gf.Accumulator(formula) + part).n == 300
    with pytest.raises(gf.FormulaError):
        gf.Accumulator("y ~ (a")


def test_same_file_is_refused(table, tmp_path):
    path = tmp_path / "monday.csv"
    table.to_csv(path)
    accumulator = gf.Accumulator("y ~ a").update(path)
    accumulator.save(tmp_path / "sums.json")
    for call in (
        lambda: accumulator.update(path),
        lambda: accumulator.update(str(tmp_path / "*.csv")),
        lambda: gf.load(tmp_path / "sums.json").update(path),
        lambda: gf.lm("y ~ a", path).accumulator().update(path),
        lambda: accumulator + gf.Accumulator("y ~ a").update(path),
    ):
        with pytest.raises(gf.DataError, match=r"monday\.csv.*allow_repeats"):
            call()
    assert accumulator.update(path, allow_repeats=True).n == 600
    assert gf.Accumulator("y ~ a", allow_repeats=True).update(path).update(path).n == 600
    table[:10].to_csv(path)
    assert accumulator.update(path).n == 610


def test_file_that_failed_can_be_tried_again(tmp_path):
    path = tmp_path / "rows.csv"
    path.write_text("x,y\n1,1\n2,-999\n3,4\n")
    accumulator = gf.Accumulator("log(y) ~ x").update({"x": [0.0], "y": [1.0]})
    with pytest.raises(gf.DataError):
        accumulator.update(path)
    assert accumulator.update(path, na_values="-999").n == 3


def test_header_alone_does_not_settle_the_kinds(tmp_path, table):
    (tmp_path / "empty.csv").write_text("g,y\n")
    accumulator = gf.Accumulator("y ~ g").update(tmp_path / "empty.csv")
    with pytest.raises(gf.DataError, match="no rows"):
        accumulator.fit()
    assert accumulator.update(table).fit().rank == 3


def test_rows_that_are_all_dropped_do_not_settle_the_kinds(table):
    blank = table.assign(g=np.nan)
    first, second = (gf.Accumulator("y ~ g", by="h").update(rows) for rows in (blank, table))
    for total in (first + second, second + first, first.update(table)):
        assert (total.n, total.n_dropped, total.fit()["p"].rank) == (300, 300, 3)
    with pytest.raises(gf.DataError, match="formula"):
        gf.Accumulator("y ~ g + a", by="h").update(blank) + second


def test_threads_may_share_an_accumulator(table):
    accumulator = gf.Accumulator("y ~ a + g").update(table[:20])

    def update_and_fit(start):
        model = accumulator.update(table[start : start + 5]).fit()
        same_bits(model.coef, model.refit().coef)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(update_and_fit, range(20, 300, 5)))
    same_fit(accumulator.fit(), gf.lm("y ~ a + g", table))


def test_how_rows_are_read_does_not_stop_a_merge():
    total = gf.Accumulator("y ~ x", threads=1, sep=",") + gf.Accumulator(
        "y ~ x", threads=2, sep=";"
    )
    assert total.update({"x": [1, 2, 3], "y": [2, 4, 7]}).n == 3
