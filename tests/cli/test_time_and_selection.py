from io import StringIO
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import gramfit as gf
from gramfit.cli import main
from support import close, make_table


@pytest.fixture
def table(gramfit):
    rows = make_table(200)
    rows[:100].to_csv("early.csv", index=False)
    rows[100:].to_csv("late.csv", index=False)
    return rows


def test_rolling_writes_a_row_for_each_row(gramfit):
    text = gramfit("rolling", "y ~ x", "b.csv", "--window", 3, "--keep", "f")
    written = pd.read_csv(StringIO(text), skip_blank_lines=False)
    assert written.f.tolist() == [2, 1, 3, 1, 2]
    close(written.coef_x, [np.nan, np.nan, 0.5, 1, 1])


def test_rolling_says_why_rows_have_no_fit(gramfit, capsys):
    Path("t.csv").write_text("y,x,ticker\n1,1,A\n2,3,NA\n,2,A\n4,1,NA\n3,5,A\n5,4,A\n")
    command = ["rolling", "y ~ x", "t.csv", "--by", "ticker", "-o", "out.csv", "--window"]
    assert main([*command, "2"]) == 0
    assert capsys.readouterr().err.splitlines() == [
        "gramfit: Rows with missing values (2 in ticker, 1 in y) are not usable.",
        "gramfit: A window needs 2 usable rows for a fit (min_rows).",
    ]
    assert gf.rolling("y ~ x", "b.csv", 6).notes == [
        "A window needs 6 usable rows for a fit (min_rows), and none has them."
    ]


def test_rolling_says_which_lines_it_passed_over(gramfit, capsys):
    Path("t.csv").write_text("Daily returns\n\n" + Path("b.csv").read_text())
    expected = "In t.csv, 1 line above the header was passed over: 'Daily returns'."
    assert gf.rolling("y ~ x", "t.csv", 3).notes == [expected]
    assert main(["rolling", "y ~ x", "t.csv", "--window", "3"]) == 0
    assert capsys.readouterr().err == f"gramfit: {expected}\n"


def test_rolling_takes_every_option(gramfit, table):
    options = {"half_life": 9.5, "min_rows": 7, "by": "h", "weights": "w", "where": "c < 1"}
    flags = [f"--{name.replace('_', '-')}={value}" for name, value in options.items()]
    gramfit("rolling", "y ~ a + g", "early.csv", "late.csv", *flags, "-o", "out.parquet")
    expected = gf.rolling("y ~ a + g", table, **options).table().to_pandas()
    close(pd.read_parquet("out.parquet"), expected)
    assert "is an input" in gramfit.error("rolling", "y ~ x", "b.csv", "-o", "b.csv")


def test_a_retried_update_does_not_decay_twice(gramfit, table):
    nightly = "--formula", "y ~ a", "--decay", 0.75, "--skip-repeats"
    assert gramfit.json("update", "m.json", "early.csv", *nightly)["n"] == 100
    for _ in range(2):
        result = gramfit.json("update", "m.json", "early.csv", "late.csv", *nightly)
        assert result["n"] == 175
    gramfit.error("update", "m.json", "late.csv", "--decay", 0.75)
    assert "decay must be" in gramfit.error("update", "m.json", "late.csv", "--decay", 2)
    weighted = gf.lm("y ~ a", table, weights=np.repeat([0.75, 1], 100))
    close(gramfit.json("summary", "m.json")["coef"], weighted.coef)


def test_selection_from_files_or_a_saved_model(gramfit, table):
    formula, files = "y ~ a * g + w + count", ("early.csv", "late.csv")
    full = gf.lm(formula, table, folds=5)
    flags = "--select", "best", "--criterion", "cv"
    result = gramfit.json("fit", formula, *files, *flags, "--save", "chosen.json")
    close(result["selection"]["cv"], full.select("best", "cv").selection["cv"])
    assert gf.load("chosen.json").formula == result["formula"] == "y ~ a + g + a:g"
    full.save("full.json")
    text = gramfit("summary", "full.json", "--select", "backward", "--keep-term", "w")
    assert "drop count" in text
    assert "drop w" not in text


@pytest.mark.parametrize(
    "flags", ["--criterion bic", "--select best --by f", "--select best --cov HC1"]
)
def test_selection_refuses_before_reading(gramfit, flags):
    assert "--select" in gramfit.error("fit", "y ~ x", "absent.csv", *flags.split())


def test_the_chosen_models_of_several_responses_print_as_one_table(gramfit, table):
    text = gramfit("fit", "cbind(y, w) ~ a + c", "early.csv", "--select", "both", "--format", "csv")
    printed = pd.read_csv(StringIO(text))
    for response in ("y", "w"):
        alone = gf.lm(f"{response} ~ a + c", table[:100]).select("both")
        close(printed.coef[printed.response == response], alone.coef)


def test_later_fits_of_chosen_terms_keep_the_warning(gramfit, table):
    chosen = gf.lm("y ~ a * g + w + count", "early.csv").select("both", "bic")
    chosen.save("m.json")
    gramfit("update", "m.json", "late.csv")
    updated = gf.load("m.json")
    close(updated.coef, gf.lm(chosen.formula, table).coef)
    for later in (updated, updated.refit("y ~ a"), chosen.refit("y ~ a")):
        assert "p-values are too small" in " ".join(later.notes)
        assert later.selection is None


def test_merged_models_of_arrays_keep_the_chosen_terms(gramfit, table):
    X, y = table[["a", "w", "count"]].to_numpy(float), table.y.to_numpy()
    chosen = gf.fit(X[:100], y[:100]).select("both", "bic")
    assert chosen.names == ["Intercept", "x0"]
    chosen.save("one.json")
    gf.fit(X[100:], y[100:]).save("two.json")
    merged = gramfit.json("merge", "one.json", "two.json", "-o", "m.json")
    close(merged["coef"], np.polyfit(X[:, 0], y, 1)[::-1])


def test_an_update_of_a_part_of_a_fit(gramfit, table):
    both = gf.lm("cbind(c, y) ~ a", "early.csv", by="g")["y"]
    both.save("groups.json")
    gramfit("update", "groups.json", "late.csv")
    close(
        gf.load("groups.json").coef, [np.polyfit(x.a, x.y, 1)[::-1] for _, x in table.groupby("g")]
    )

    key, own = next(iter(table.groupby("g")))
    both[key].save("group.json")
    assert "one group's" in gramfit.error("update", "group.json", "late.csv")
    own.loc[100:].to_csv("own.csv")
    close(
        gramfit.json("update", "group.json", "own.csv")["coef"], np.polyfit(own.a, own.y, 1)[::-1]
    )

    gf.lm("y ~ 1 | a ~ w", "early.csv").first_stage["a"].save("stage.json")
    stage = gramfit.json("update", "stage.json", "late.csv")
    close(stage["coef"], np.polyfit(table.w, table.a, 1)[::-1])
