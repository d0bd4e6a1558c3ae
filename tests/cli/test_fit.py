import os
from pathlib import Path

import numpy as np
import pytest

import gramfit as gf
from gramfit.options import FITTING
from tables import FORMULA, assert_fits


def test_the_report(gramfit):
    assert gramfit("fit", "y ~ x", "b.csv") == f"{gf.lm('y ~ x', 'b.csv').summary()}\n"


def test_json(gramfit):
    result = gramfit.json("fit", "y ~ x", "b.csv")
    assert (result["names"], result["n"]) == (["Intercept", "x"], 5)
    assert result["coef"] == pytest.approx([0.6, 0.8])
    assert result["se"] == pytest.approx([1.148912529, 0.3464101615])


def test_json_has_null_for_nan(gramfit):
    result = gramfit.json("fit", "y ~ x", "b.csv", "--where", "x < 3")
    assert result["se"] == [None, None]


def test_every_option_is_a_flag(gramfit):
    text = gramfit("fit", "--help")
    assert all(f"--{name.replace('_', '-')}" in text for name in FITTING)


@pytest.mark.parametrize(
    ("flags", "options"),
    [
        (
            "--weights count --weight-kind frequency",
            {"weights": "count", "weight_kind": "frequency"},
        ),
        ("--where count>9 --solver qr --threads 1", {"where": "count>9", "solver": "qr"}),
        ("--cov HC3", {"cov": "HC3"}),
        ("--cluster count", {"cluster": "count"}),
        ("--cluster count --cluster day", {"cluster": ["count", "day"]}),
        ("--cov HAC --lags 3 --time day", {"cov": "HAC", "lags": 3, "time": "day"}),
        ("--alpha 2 --standardize", {"alpha": 2, "standardize": True}),
        ("--alpha 2 --penalize-intercept", {"alpha": 2, "penalize_intercept": True}),
        (
            "--alpha cv --alphas 0.1,1,3 --folds 4 --seed 2",
            {"alpha": "cv", "alphas": [0.1, 1, 3], "folds": 4, "seed": 2},
        ),
        ("--by flag", {"by": "flag"}),
    ],
)
def test_flags_do_what_options_do(gramfit, flags, options):
    expected = gf.lm("y ~ x + city", "all.csv", **options).to_dict()
    assert gramfit.json("fit", "y ~ x + city", "all.csv", *flags.split()) == expected


def test_flags_for_text(gramfit):
    rows = ["é", "02.01.1970\t1.001,0", "03.01.1970\t1.003,0", "04.01.1970\t-999"]
    Path("a.txt").write_bytes("\n".join(rows).encode("latin-1"))
    flags = (
        r"--sep \t --decimal , --thousands . --no-header --skip-rows 1 --na-values gone,-999 "
        "--date-format %d.%m.%Y --encoding latin-1"
    )
    result = gramfit.json("fit", "x1 ~ x0", "a.txt", *flags.split())
    assert (result["coef"], result["n_dropped"]) == ([999, 2], 1)


def test_more_tables_and_tests(gramfit):
    flags = ("--anova", "1", "--vif", "--test", "x = 1")
    result = gramfit.json("fit", "y ~ x", "b.csv", *flags)
    assert result["anova_by_term"]["ss"] == pytest.approx([6.4, 3.6])
    assert result["tests"][0]["statistic"] == pytest.approx(-0.2 / 0.3464101615)
    assert "x = 1" in gramfit("fit", "y ~ x", "b.csv", *flags)


def test_save_and_summary(gramfit, frame):
    report = gramfit("fit", FORMULA, "one.csv", "*.parquet", "--save", "model.json")
    assert_fits(gf.load("model.json"), frame)
    assert gramfit("summary", "model.json") == report
    fewer = gramfit.json("summary", "model.json", "--formula", "y ~ x + city", "--alpha", "3")
    np.testing.assert_allclose(fewer["coef"], gf.lm("y ~ x + city", frame, alpha=3).coef)


def test_compare(gramfit):
    gramfit("fit", "y ~ 1", "b.csv", "--save", "small.json")
    gramfit("fit", "y ~ x", "b.csv", "--save", "large.json")
    assert gramfit.json("compare", "small.json", "large.json")["f"][1] == pytest.approx(16 / 3)


def test_plot(gramfit):
    gramfit("fit", "y ~ x", "b.csv", "--plot", "fit.png")
    assert Path("fit.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((), "required"),
        (("fit", "y ~ x"), "FILE"),
        (("fit", "y ~ x", "none.csv"), "none.csv"),
        (("fit", "y ~ cuont", "all.csv"), "'count'"),
        (("fit", "y ~ (", "b.csv"), "("),
        (("fit", "y ~ x", "b.csv", "--threads", "0"), "threads"),
        (("fit", "y ~ x", "b.csv", "--alpha", "lots"), "not a number"),
        (("fit", "y ~ x", "b.csv", "--alphas", "1,2"), "--alpha 'gcv'"),
        (("fit", "y ~ x", "b.csv", "--level", "95"), "0.95"),
        (("fit", "y ~ x", "b.csv", "--encoding", "none"), "none"),
        (("fit", "y ~ x", "b.csv", "--sep", ""), "sep"),
        (("fit", "y ~ x", "all.csv", "--missing", "raise"), "all.csv"),
        (("fit", "y ~ x", "b.csv", "--save", "b.csv"), "is an input"),
        (("fit", "y ~ x", "b.csv", "--save", "none/model.json"), "folder"),
        (("fit", "y ~ x", "b.csv", "--plot", "fit.doc"), ".png"),
        (("fit", "y ~ x", "b.csv", "--by", "f", "--vif"), "one model"),
        (("fit", "y ~ x", "\x1b[2J.csv"), r"\x1b[2J"),
        (("summary", "b.csv"), "not a saved"),
        (("summary", "none.json"), "none.json"),
    ],
)
def test_bad_input(gramfit, arguments, message):
    before = {name: Path(name).read_bytes() for name in os.listdir()}
    assert message in gramfit.error(*arguments)
    assert {name: Path(name).read_bytes() for name in os.listdir()} == before


@pytest.mark.parametrize("arguments", [("y", "nowhere", "x", "b.csv"), ("b.csv", "y ~ x")])
def test_a_formula_out_of_its_quotes_or_its_place(gramfit, arguments):
    assert "in quotes" in gramfit.error("fit", *arguments)
