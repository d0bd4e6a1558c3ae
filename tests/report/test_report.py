import json
import pickle
from html.parser import HTMLParser

import numpy as np
import pytest

import gramfit as gf
from gramfit.formatting import display_width, format_column, format_number, format_p
from support import X5, Y5, close

PLAIN_REPORT = """\
Linear regression: y ~ x

y = 0.6 + 0.8 x

Term          Coef       SE      t       p   95% low  95% high
--------------------------------------------------------------
Intercept  0.60000  1.14891  0.522  0.6376  -3.05635   4.25635
x          0.80000  0.34641  2.309  0.1041  -0.30243   1.90243

S = 1.09545    R² = 0.6400    adjusted R² = 0.5200
log-likelihood = -6.27343    AIC = 18.5469    BIC = 17.3752

Analysis of variance
Source  df       SS      MS      F       p
------------------------------------------
Model    1   6.4000  6.4000  5.333  0.1041
Error    3   3.6000  1.2000
Total    4  10.0000

5 rows used, 1 dropped for missing values (1 in y)."""


def test_whole_report():
    model = gf.lm("y ~ x", {"x": [*X5, 6], "y": [*Y5, None]})
    assert model.summary() == str(model) == repr(model.summary()) == PLAIN_REPORT


def test_notes_name_the_rows_left_out(table):
    table.loc[:2, "a"] = table.loc[2:3, "y"] = np.nan
    text = " ".join(
        gf.lm("y ~ a", table, where="c > -100 & count != 2", weights="w").summary().split()
    )
    left_out = (table["count"] == 2).sum()
    assert f"{left_out} rows left out by the condition c > -100 & count != 2" in text
    assert "precision weights from w" in text
    assert (
        "296 rows used, 4 dropped for missing values (2 in y, 3 in a)"
        in gf.lm("y ~ a", table).summary()
    )


def test_nearly_collinear_columns_are_named(table):
    text = gf.lm("y ~ a + b + near", table.assign(near=table.a + 1e-7 * table.c)).summary()
    assert "VIF above 1e10: a, near." in text


def test_a_table_that_is_just_too_wide_keeps_each_row_on_one_line():
    columns = {"term": ["t" * 64], **{name: ["12"] for name in "abcde"}}
    assert str(gf.Table(columns)).splitlines()[2] == "t" * 64 + " 12" * 5


@pytest.mark.parametrize("name", ["a long name " * 5, "長い名前" * 12, "x" * 200])
@pytest.mark.parametrize("unit", [1, 1e-120, 1e60])
def test_report_fits_80_columns(table, name, unit):
    table = table.assign(**{name: table.a / unit, "y": table.y * unit, "k": name + table.h})
    model = gf.lm(f"y ~ `{name}` * g + b", table)
    groups = gf.lm(f"y ~ `{name}`", table, by="k")
    comparison = gf.compare(model.refit("y ~ b"), model)
    for shown in (model, groups, model.anova(type=2), model.coef_table(), comparison):
        assert max(map(display_width, str(shown).splitlines())) <= 80


def test_long_tables_are_cut_unless_asked():
    random = np.random.default_rng(0)
    model = gf.fit(random.normal(size=(400, 300)), random.normal(size=400))
    assert "(101 more)" in model.summary()
    assert "x150 " in model.summary(max_rows=None)


class Markup(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.text = set(), ""
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)

    def handle_data(self, data):
        self.text += data


def test_names_and_levels_stay_text(table):
    level = "<script>alert(1)</script>\x1b[2J\n\u202e&amp;"
    table = table.assign(**{"g": table.g.replace("v", "v" + level), "<img src=x>": table.a})
    model, groups = gf.lm("y ~ g + `<img src=x>`", table), gf.lm("y ~ a", table, by="g")
    for shown in (model, model.summary(), model.coef_table(), groups, groups.coef_table()):
        markup = Markup(shown._repr_html_())
        assert markup.tags <= {"div", "p", "strong", "table", "thead", "tbody", "tr", "th", "td"}
        assert r"<script>alert(1)</script>\x1b[2J\n\u202e&amp;" in markup.text
        assert all(line.isprintable() for line in str(shown).split("\n"))
    assert model.names[1] == f"g[T.v{level}]"


def test_table(table):
    rows = gf.lm("y ~ a + g", table).anova(type=1)
    assert rows.columns == ["source", "df", "ss", "ms", "f", "p"]
    assert rows.row("g")["df"] == 2
    close(rows.to_pandas().loc["Error", "ss"], rows["ss"][-1])
    assert rows.to_dict()["f"][-1] is None
    with pytest.raises(KeyError, match="no column 'SS'"):
        rows["SS"]
    lazy = gf.fit(X5, Y5).coef_table()
    assert pickle.loads(pickle.dumps(lazy)).to_dict() == lazy.to_dict()


def test_dict_is_strict_json():
    members = json.loads(json.dumps(gf.fit([1, 2, 3], [2, 4, 6]).to_dict(), allow_nan=False))
    assert (members["coef"], members["t"], members["f"]) == ([0, 2], [None, None], None)


def test_number_formats():
    numbers = [0.0, -0.0, 1.5, 123456.7, 1.23456e-7, 2e12, np.inf, np.nan]
    shown = ["0", "0", "1.5", "123457", "1.2346e-07", "2e+12", "inf", "NaN"]
    assert list(map(format_number, numbers)) == shown
    assert list(map(format_p, [0.5, 0.00004321, 0.0])) == ["0.5000", "4.3e-05", "<1e-300"]
    assert format_column([2.93889, -0.001037493]) == ["2.938890", "-0.001037"]


def test_levels_that_are_nearly_alike_are_pointed_out():
    levels = ["East", "EAST", "\ufb01ne", "fine", "West"]
    report = " ".join(gf.lm("y ~ g", {"g": levels * 2, "y": np.arange(10)}).summary().split())
    assert "kept apart: 'EAST' and 'East', 'fine' and '\ufb01ne'." in report
    assert "kept apart" not in gf.lm("y ~ g", {"g": levels[1::3] * 2, "y": np.arange(4)}).summary()


def test_a_factor_of_one_level_is_pointed_out():
    model = gf.lm("y ~ x + g", {"g": ["a"] * 4, "x": [1, 2, 3, 5], "y": [1, 3, 2, 5]})
    assert "g is 'a' in every row used" in model.summary()
