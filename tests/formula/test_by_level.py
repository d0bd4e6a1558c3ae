"""fixest's i(), whose columns are checked against ones built by hand."""

import re

import numpy as np
import pandas as pd
import pytest

import gramfit as gf
from support import close, same_fit


@pytest.fixture(scope="module")
def events():
    random = np.random.default_rng(3)
    year, (x, y) = 2018 + np.arange(80) % 4, random.normal(size=(2, 80))
    arm = random.choice(["a", "b", "c"], 80)
    day = pd.to_datetime(year.astype(str))
    return pd.DataFrame({"year": year, "day": day, "arm": arm, "x": x, "y": y, "treated": x > y})


@pytest.mark.parametrize(
    ("formula", "names"),
    [
        ("i(year, treated, ref=2019)", [f"year[T.{year}]:treated" for year in (2018, 2020, 2021)]),
        ("i(year, ref=2021)", [f"year[T.{year}]" for year in (2018, 2019, 2020)]),
        ("i(year)", [f"year[T.{year}]" for year in (2019, 2020, 2021)]),
        ("i(year, x)", [f"year[{year}]:x" for year in (2018, 2019, 2020, 2021)]),
        ("i(year, var=x, ref=c(2019, 2021))", ["year[T.2018]:x", "year[T.2020]:x"]),
        ("i(year, ref=2018:2019) - 1", ["year[T.2020]", "year[T.2021]"]),
        ("i(arm, x, 'b') - 1", ["arm[T.a]:x", "arm[T.c]:x"]),
        ("i(day, ref=c('2018-01-01', '2020-01-01'))", ["day[T.2019-01-01]", "day[T.2021-01-01]"]),
    ],
)
def test_each_level_but_the_reference_has_a_column(formula, names, events):
    model = gf.lm(f"y ~ {formula}", events)
    has_intercept = not formula.endswith("- 1")
    assert model.names == ["Intercept"] * has_intercept + names
    columns = [np.ones(80)] * has_intercept
    for name in names:
        factor, level, times = re.fullmatch(r"(\w+)\[(?:T\.)?(.*)\]:?(\w*)", name).groups()
        columns.append((events[factor].astype(str) == level) * events.get(times, 1.0))
    design = np.column_stack(columns).astype(float)
    close(model.design(events), design)
    close(model.coef, np.linalg.lstsq(design, events.y)[0])


def test_it_is_no_margin_for_a_later_term(events):
    names = gf.lm("y ~ i(year, x, ref=2019) + x:arm", events).names
    assert names[-3:] == ["x:arm[a]", "x:arm[b]", "x:arm[c]"]


def test_a_saved_model_refits(events, tmp_path):
    term = "i(year, treated, ref=2019)"
    gf.lm(f"y ~ {term} + year + x", events).save(tmp_path / "model.json")
    model = gf.load(tmp_path / "model.json")
    for formula in (f"y ~ {term} + year", "y ~ year + x"):
        assert model.refit(formula).formula == formula
        same_fit(model.refit(formula), gf.lm(formula, events))
    assert model.refit(". ~ . - x").formula == f"y ~ {term} + year"


@pytest.mark.parametrize(
    ("term", "message"),
    [
        ("i()", "needs a column"),
        ("i(year, 2019)", "name the reference"),
        ("i(year, year)", "another column"),
        ("i(year, x, keep=2019)", "var=, ref="),
        ("i(year, ref=1999)", "in none of the rows"),
        ("i(yaer, ref=2019)", "Did you mean 'year'"),
        ("i(arm, ref=c('a', 'b'))", "several references"),
        ("i(year, ref=c(2019, 'a'))", "several references"),
        ("i(year):x", "a term by itself"),
        ("log(i(year))", "whole term"),
    ],
)
def test_a_mistake_gets_advice(term, message, events):
    with pytest.raises(ValueError, match=re.escape(message)):
        gf.lm(f"y ~ {term}", events)
