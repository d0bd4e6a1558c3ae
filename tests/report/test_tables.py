"""Tables in each format, and the table of several models."""

import csv
import io
import json
import pickle

import pandas as pd
import pytest

import gramfit as gf
from support import X5, Y5, close, make_table

ROWS = make_table()
SMALL, LARGE = gf.lm("y ~ a * b", ROWS), gf.lm("y ~ g + b * a", ROWS, cluster="firm")
LINE = gf.lm("y ~ x", {"x": X5, "y": Y5})


def test_a_table_in_print():
    # The slope is 0.8 with an error of √0.12, so that p is 0.104, and R² is 0.64.
    table = gf.regression_table(LINE, LINE.refit("y ~ 1"), stars=[0.2, 0.05], rename={"x": "Dose"})
    assert str(table).splitlines() == [
        "                 (1)        (2)",
        "-------------------------------",
        "Intercept    0.600      3.000**",
        "            (1.149)    (0.707)",
        "Dose         0.800*",
        "            (0.346)",
        "-------------------------------",
        "Response           y          y",
        "Errors     classical  classical",
        "n                  5          5",
        "R²             0.640      0.000",
        "Standard errors are in parentheses. * p < 0.2, ** p < 0.05",
    ]


def test_the_columns_hold_the_figures():
    table = pickle.loads(pickle.dumps(gf.regression_table(SMALL, LARGE, names=["one", "two"])))
    assert table.row(("a:b", "estimate")) == {"one": SMALL["a:b"].coef, "two": LARGE["b:a"].coef}
    assert table.row(("g[T.v]", "se")) == {"one": None, "two": LARGE["g[T.v]"].se}
    assert table.row(("Errors", "value")) == {"one": "classical", "two": "by firm"}
    written = pd.read_csv(io.StringIO(table.to_csv()))
    assert list(written) == ["term", "statistic", "one", "two"]
    assert float(written.two[3]) == LARGE["a"].se


def test_chosen_terms():
    def terms(**options):
        table = gf.regression_table(SMALL, LARGE, **options)
        return [term for term, statistic in table.labels if statistic == "estimate"]

    assert gf.regression_table([gf.lm("y ~ a - 1", ROWS), SMALL]).labels[0][0] == "Intercept"
    assert terms(terms=["b:a", "g"]) == ["a:b", "g[T.v]", "g[T.w]"]
    assert terms(drop=["Intercept", "g"], rename={"b:a": "both"}) == ["a", "b", "both"]
    effects = gf.regression_table(SMALL, LARGE, terms="a").row(("g effects", "value"))
    assert effects == {"(1)": "No", "(2)": "Yes"}
    for options in ({"terms": "z"}, {"drop": "z"}, {"rename": {"z": "Z"}}):
        with pytest.raises(gf.FormulaError, match="'z'"):
            terms(**options)


def test_groups_ridge_and_other_baselines():
    groups = gf.lm("y ~ g", ROWS[(ROWS.g != "u") | (ROWS.h != "q")], by="h")
    table = gf.regression_table(groups, gf.lm("y ~ g", ROWS, alpha=1))
    assert table.columns[2:] == ["p", "q", "(3)"]
    assert table.row(("Intercept", "se"))["(3)"] is None
    assert "idge" in table.row(("Estimator", "value"))["(3)"]
    assert table.notes[-1] == "The models have different baselines of g: u, v."


def test_markdown_and_latex():
    table = gf.Table({"term": ["a", "b"], "ss": [-1.5, 2], "p": [1e-20, 0.5]}, notes=["1. A note"])
    assert table.to_markdown().splitlines() == [
        "| term |      ss |       p |",
        "| :--- | ------: | ------: |",
        "| a    | -1.5000 | 1.0e-20 |",
        "| b    |  2.0000 |  0.5000 |",
        "",
        r"1\. A note",
    ]
    assert [" ".join(line.split()) for line in table.to_latex().splitlines()] == [
        *(r"\begin{tabular}{lrr}", r"\toprule", r"term & ss & p \\", r"\midrule"),
        *(r"a & $-1.5000$ & $1.0\times 10^{-20}$ \\", r"b & $2.0000$ & $0.5000$ \\"),
        *(r"\bottomrule", r"\end{tabular}", r"\par\smallskip{\footnotesize 1. A note\par}"),
    ]


@pytest.mark.parametrize(
    ("name", "markdown", "latex", "cell"),
    [
        ("=1+a|b", r"=1+a\|b", r"=1+a\textbar{}b", "'=1+a|b"),
        ("@x_1%", r"\@x\_1%", r"@x\_1\%", "'@x_1%"),
        (r"\input{f}$", r"\\input{f}\$", r"\textbackslash{}input\{f\}\$", r"\input{f}$"),
        ("[a](b) <i>", r"\[a\](b) \<i\>", r"{[}a](b) \textless{}i\textgreater{}", "[a](b) <i>"),
        ("-a--b,\nc", r"-a--b,\\nc", r"-a-{\kern0pt}-b,\textbackslash{}nc", "'-a--b,\nc"),
    ],
)
def test_names_stay_text(name, markdown, latex, cell):
    model = gf.fit({name: X5}, pd.Series(Y5, name="y"))
    for table, count in ((model.coef_table(), 1), (gf.regression_table({name: model}), 2)):
        assert table.to_markdown().count(markdown) == count
        assert table.to_latex().count(latex) == count
        assert sum(row.count(cell) for row in csv.reader(io.StringIO(table.to_csv()))) >= count
        assert "<i>" not in table.to_html()


def test_groups_by_several_columns():
    groups = gf.lm("y ~ a", ROWS.assign(day=pd.Timestamp("2024-01-31")), by=["h", "day"])
    assert "p, 2024-01-31" in str(groups.coef_table())
    lines = groups.coef_table().to_csv().splitlines()
    assert lines[0].startswith("group_1,group_2,term,")
    assert lines[1].startswith("p,2024-01-31")
    assert gf.regression_table(groups).columns[2].startswith("p, 2024-01-31")
    assert [json.loads(key)[0] for key in groups.to_dict()] == ["p", "q"]


def test_csv_has_every_row_and_digit(tmp_path):
    table = gf.lm("y ~ g + a", ROWS, by="firm").coef_table()
    table.to_csv(tmp_path / "table.csv")
    written = pd.read_csv(tmp_path / "table.csv", index_col=[0, 1])
    assert len(written) > 60
    assert written.n.dtype.kind == "i"
    close(written, table.to_pandas(), 12)
    rows = csv.DictReader(io.StringIO(table.to_csv()))
    assert [float(row["coef"]) for row in rows] == table["coef"].tolist()
