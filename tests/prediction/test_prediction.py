import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf

import gramfit as gf
from support import close, same_bits


def test_agrees_with_statsmodels_on_new_rows(table, solver):
    formula, train, held = "y ~ g * a + np.log(b)", table[:200], table[200:]
    model, theirs = gf.lm(formula, train, solver=solver), smf.ols(formula, train).fit()
    bands = theirs.get_prediction(held).summary_frame(alpha=0.2)
    close(model.predict(held), bands["mean"])
    close(model.predict(held, "confidence", 0.8), bands[["mean", "mean_ci_lower", "mean_ci_upper"]])
    close(model.predict(held, "prediction", 0.8), bands[["mean", "obs_ci_lower", "obs_ci_upper"]])
    errors = held.y.values - bands["mean"].values
    close(model.residuals(held), errors)
    score = model.score(held)
    close([score.n, score.mse, score.rmse**2], [100, np.mean(errors**2), np.mean(errors**2)])
    close([score.mae, score["r2"]], [np.mean(abs(errors)), 1 - score.mse / held.y.var(ddof=0)])


def test_design(table):
    model = gf.lm("y ~ a + g + a:g", table)
    v, w = table.g == "v", table.g == "w"
    expected = np.column_stack((np.ones(300), table.a, v, w, table.a * v, table.a * w))
    same_bits(model.design(table), expected)
    same_bits(model.design(iter([table[:7], table[7:]])), expected)


def test_one_row_out_for_each_row_in(table):
    model = gf.lm("y ~ a + g", table, where="b > 2", weights="w")
    rows = pd.DataFrame({"a": [1, np.nan, 3, 4], "g": ["u", "u", None, "v"], "y": [1, 2, 3, None]})
    assert np.isnan(model.predict(rows)).tolist() == [False, True, True, False]
    assert np.isnan(model.predict(rows, "prediction")).sum(axis=1).tolist() == [0, 3, 3, 0]
    assert np.isnan(model.residuals(rows)).tolist() == [False, True, True, True]
    assert (model.score(rows).n, model.score(rows).n_dropped) == (1, 3)
    assert model.predict(rows[:0]).shape == (0,)
    assert model.predict(rows[:0], "confidence").shape == (0, 3)


def test_forms_of_a_row(table):
    X = table[["a", "b"]]
    named, unnamed = gf.fit(X, table.y), gf.fit(X.values, table.y.values)
    expected = [named.coef @ [1, 2, 3]]
    for row in ([[2, 3]], [2, 3], np.array([2.0, 3.0]), pd.DataFrame({"a": [2], "b": [3]})):
        close(named.predict(row), expected)
        close(unnamed.predict(row), expected)
    close(named.predict({"b": 3, "a": 2}), expected)
    close(named.predict(pd.Series({"b": 3, "a": 2})), expected)
    close(gf.lm("y ~ a + b", table).predict(table.iloc[0]), named.predict(X)[:1])
    close(unnamed.predict({"x0": 2, "x1": [3, 3]}), expected * 2)
    close(gf.fit(table.a.values, table.y).predict(2), gf.lm("y ~ a", table).predict([2]))
    with pytest.raises(gf.DataError, match="must have 2 columns"):
        unnamed.predict(np.ones((4, 3)))
    with pytest.raises(gf.DataError, match="by name"):
        gf.lm("y ~ a + b", table).predict(X.values)


def test_offset_is_added_back(table):
    model, moved = gf.lm("y ~ a + offset(2 * b)", table), gf.lm("I(y - 2 * b) ~ a", table)
    close(model.predict(table), moved.predict(table) + 2 * table.b)
    close(model.residuals(table), moved.residuals(table))


def test_score_of_chosen_rows(table):
    model = gf.lm("y ~ log(b) + g + offset(a)", table, where="firm < 10")
    chosen = model.score(table, where="firm >= 10 & g != 'w'")
    alone = model.score(table[(table.firm >= 10) & (table.g != "w")])
    close([chosen.n, chosen.mse, chosen.r2], [alone.n, alone.mse, alone.r2], 13)
    with pytest.raises(gf.DataError, match="no rows are left to score"):
        model.score(table, where="a > 100")


def test_weighted_score_over_many_parts(table):
    table["y"] += 1e9
    model = gf.lm("y ~ a", table, weights="w")
    score = model.score((table[start : start + 7] for start in range(0, 300, 7)), weights="w")
    close([score.r2, score.mse], [model.r2, model.sse / table.w.sum()], 10)


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_streaming_to_a_file(table, tmp_path, suffix):
    model, out = gf.lm("y ~ a + g", table), tmp_path / f"out.{suffix}"
    table.loc[3, "a"] = np.nan
    assert model.predict(table, "prediction", weights="w", out=out, keep=["firm", "g"]) is None
    written = getattr(pd, f"read_{suffix}")(out)
    assert list(written) == ["firm", "g", "fit", "low", "high"]
    assert written.firm.tolist() == table.firm.tolist()
    close(written[["fit", "low", "high"]], model.predict(table, "prediction", weights="w"), 14)


def test_later_files_are_read_as_the_first_was(tmp_path):
    (tmp_path / "first.csv").write_text("day;y\n01/02/2024;1\n02/02/2024;3\n03/02/2024;5\n")
    (tmp_path / "later.csv").write_text("id,day\n7,04/02/2024\n")
    model = gf.lm("y ~ day", tmp_path / "first.csv", sep=";", date_format="%d/%m/%Y")
    close(model.predict(tmp_path / "later.csv"), [7])
    assert "days since 1970" in model.summary()


def test_frequencies_are_found_in_any_letter_case():
    rows = {"x": [1, 2, 3], "y": [2, 4, 7]}
    model = gf.lm("y ~ x", {**rows, "count": [1, 2, 5]}, weights="count", weight_kind="frequency")
    assert model.score({**rows, "Count": [1, 2, 5]}).n == 8
