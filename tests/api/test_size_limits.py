"""A fit that is too large is refused from a count of its labels, before its sums are made."""

import io
from unittest.mock import Mock

import numpy as np
import pandas as pd
import pytest

import gramfit as gf


def table(rows, **levels):
    rng = np.random.default_rng(0)
    labels = {name: rng.permutation(rows) % count for name, count in levels.items()}
    return pd.DataFrame({"y": rng.normal(size=rows), "x": rng.random(rows), **labels})


def spline(columns):
    return f"bs(x, knots={np.linspace(0, 1, columns - 1)[1:-1].tolist()}, bounds=[0, 1])"


# A spline of 1,000 columns has 8 MB of sums, so about 530 sets of them fill 4 GiB.
@pytest.mark.parametrize(
    ("terms", "options", "cause"),
    [
        ("{}", {"by": "a"}, r"\d\d\d values of 'a'"),
        ("{}", {"folds": 1000}, r"\d\d\d values of the fold"),
        ("{}", {"by": "b", "folds": 20}, r"\d\d\d combinations of 'b' and the fold"),
        ("{}:C(a)", {}, r"\d\d\d values of 'C\(a\)'"),
    ],
)
def test_sums_past_the_limit(terms, options, cause):
    data = table(3000, a=600, b=30)
    message = f"the sums would pass their limit of 4 GiB, with 1,001 numeric .* at least ({cause})"
    with pytest.raises(gf.DataError, match=message):
        gf.lm("y ~ " + terms.format(spline(1000)), data, **options)


@pytest.mark.parametrize("order", ["shuffled", "sorted"])
@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_files_are_counted_ahead_and_an_update_adds_nothing(tmp_path, suffix, order):
    data, path = table(3000, a=600), tmp_path / f"rows.{suffix}"
    data = data.sort_values("a") if order == "sorted" else data
    getattr(data, f"to_{suffix}")(path, index=False)
    sums = gf.Accumulator(f"y ~ {spline(1000)}", by="a")
    with pytest.raises(gf.DataError, match="the sums would pass"):
        sums.update(path)
    assert (sums.n, sums.files) == (0, [])


@pytest.mark.parametrize(
    ("absorbed", "options", "message"),
    [
        ("| a", {}, "the absorbed levels would pass their limit of 8 GB"),
        ("", {"cluster": "a"}, "the robust errors would pass their limit of 4 GiB"),
    ],
)
def test_levels_times_columns_past_the_limit(absorbed, options, message):
    with pytest.raises(gf.DataError, match=message + r".* 601 numeric .* values of 'a'"):
        gf.lm(f"y ~ {spline(600)} {absorbed}", table(900_000, a=900_000), **options)


@pytest.mark.parametrize("reason", ["where", "missing", "weight"])
def test_rows_that_are_left_out_are_not_counted(reason):
    data = table(30_000, a=15_000)
    is_kept = data["a"] < 3
    options = {"where": "a < 3"} if reason == "where" else {}
    if reason == "missing":
        data["y"] = data["y"].where(is_kept)
    if reason == "weight":
        options = {"weights": is_kept.to_numpy(float)}
    groups = gf.lm(f"y ~ {spline(200)}", data, by="a", alpha=1.0, **options)
    assert [groups[a].n for a in range(3)] == [2, 2, 2]


# With 200 coefficients, 32 rows and their sums take 0.38 MB, so 4 GiB holds about 11,400 such sets.
@pytest.mark.parametrize(
    ("window", "by", "cause"),
    [
        (500, "a", r" in windows of 500 rows and at least 1\d,\d\d\d values of 'a'\."),
        (None, "a", r" and at least 1\d,\d\d\d values of 'a'\."),
        (400_000, None, r" in windows of 400,000 rows\."),
    ],
)
@pytest.mark.parametrize("order", ["shuffled", "sorted"])
def test_windows_past_the_limit_write_nothing(window, by, cause, order):
    data, out = table(32 * 13_000, a=13_000), io.StringIO()
    data = data.sort_values("a") if order == "sorted" else data
    with pytest.raises(gf.DataError, match=f"limit of 4 GiB, with 200 coefficients{cause}"):
        gf.rolling(f"y ~ {spline(199)}", data, window, by=by, out=out)
    assert out.getvalue() == ""


@pytest.mark.parametrize(("groups", "where"), [(200_000, None), (13_000, "a < 10000")])
def test_windows_count_only_for_the_rows_that_they_get(groups, where, monkeypatch):
    # The results would take gigabytes.
    monkeypatch.setattr("gramfit.api.rolling.deliver", Mock(side_effect=InterruptedError))
    with pytest.raises(InterruptedError):
        gf.rolling(f"y ~ {spline(199)}", table(32 * 13_000, a=groups), 500, by="a", where=where)
