"""The parts of a date, against pandas."""

import numpy as np
import pandas as pd
import polars as pl
import pytest

import gramfit as gf

PARTS = "year(t{0}) + month(t{0}) + day(t{0}) + weekday(t{0}) + hour(t{0})"


@pytest.fixture(scope="module")
def times():
    """Whole hours, where rounding matters, the moments before them, and changes of the clocks."""
    hours = np.random.default_rng(0).integers(-60 * 8766, 80 * 8766, 3000) * 3_600_000_000
    around = pd.date_range("2024-03-30", "2024-11-04", freq="30min", unit="us").astype("int64")
    return pd.Series(np.concatenate([hours, hours - 1000, around]).astype("M8[us]"))


def expected(times):
    when = times.dt
    return np.column_stack([when.year, when.month, when.day, when.day_of_week + 1, when.hour])


def parts(data, zone=""):
    return gf.lm(f"y ~ 0 + {PARTS.format(zone)}", data).design(data)


def test_parts_of_times_without_a_zone(times):
    assert (parts(pd.DataFrame({"t": times, "y": 1.0})) == expected(times)).all()


@pytest.mark.parametrize("zone", ["UTC", "Europe/Paris", "America/St_Johns", "Australia/Lord_Howe"])
def test_a_zone_is_read_from_its_own_clocks(times, zone, tmp_path):
    local = times[times.dt.year.between(1975, 2036)].dt.tz_localize("UTC").dt.tz_convert(zone)
    frame = pd.DataFrame({"t": local, "y": 1.0})
    frame.to_csv(tmp_path / "t.csv", index=False)
    frame.to_parquet(tmp_path / "t.parquet", index=False)
    for data in (frame, pl.from_pandas(frame), tmp_path / "t.csv", tmp_path / "t.parquet"):
        assert (parts(data, f', tz="{zone}"') == expected(local)).all()
        with pytest.raises(gf.FormulaError, match="whose clocks"):
            parts(data)


def test_a_zone_is_asked_for_after_the_same_formula_had_none(times):
    frame = pd.DataFrame({"t": times, "y": 1.0})
    parts(frame)
    with pytest.raises(gf.FormulaError, match="whose clocks"):
        parts(frame.assign(t=times.dt.tz_localize("UTC")))


def test_parts_make_factors_and_conditions_and_are_saved(tmp_path):
    days = pd.date_range("2024-01-01", periods=70)  # from a Monday
    data = pd.DataFrame({"t": days.insert(0, pd.NaT), "y": np.append(9, np.arange(70) % 7)})
    model = gf.lm("y ~ C(weekday(t))", data, where="weekday(t) <= 3")
    assert model.names == ["Intercept", "C(weekday(t))[T.2]", "C(weekday(t))[T.3]"]
    assert (model.n, *model.coef) == pytest.approx((30, 0, 1, 2))
    model.save(tmp_path / "m.json")
    assert gf.load(tmp_path / "m.json").predict({"t": ["2031-01-01"]}) == pytest.approx([2])


@pytest.mark.parametrize(
    ("term", "message"),
    [
        ("month(y)", "needs a date or time"),
        ("hour(t, tz='Mars/Olympus')", "expected a time zone such as"),
        ("hour(t, tz='../x')", "expected a time zone such as"),
        ("hour(t, 2)", "expected a time zone, as in"),
        ("hour()", "takes a date"),
    ],
)
def test_refusals(times, term, message):
    with pytest.raises(gf.FormulaError, match=message):
        gf.lm(f"y ~ {term}", pd.DataFrame({"t": times, "y": 1.0}))
