"""A fit never gets the specification of an earlier one that differs from it."""

import numpy as np
import pytest

import gramfit as gf
from support import close


def least_squares(columns, y, weights=1.0):
    roots = np.sqrt(np.asarray(weights)) * np.ones(len(y))
    design = np.column_stack((np.ones(len(y)), columns))
    return np.linalg.lstsq(design * roots[:, None], y * roots, rcond=None)[0]


def test_options_of_plain_arrays(table):
    X, y, w = table[["a", "b"]].to_numpy(), table.y.to_numpy(), table.w.to_numpy()
    for _ in range(2):
        close(gf.fit(X, y).coef, least_squares(X, y))
        close(gf.fit(X, y, weights=w).coef, least_squares(X, y, w))
        close(gf.fit(X, y, weights=list(w)).coef, least_squares(X, y, w))
        close(gf.fit(X, y, weights="x1").coef, least_squares(X[:, 0], y, X[:, 1]))
        close(gf.fit(X, y, intercept=False).coef, np.linalg.lstsq(X, y, rcond=None)[0])
        assert list(gf.fit(X, y[:, None])) == ["y0"]


def test_markers_of_missing_values(tmp_path):
    (path := tmp_path / "rows.csv").write_text("x,y\n1,2\n2,-9\n3,6\n4,8\n5,8\n")
    for _ in range(2):
        counts = [gf.lm("y ~ x", path, na_values=each).n for each in (None, [-9], [8], [])]
        assert counts == [5, 4, 3, 5]


@pytest.mark.parametrize(("y", "weights"), [("y", "W"), ("Y", "w")])
def test_a_column_named_in_another_case_is_not_also_a_predictor(table, y, weights):
    model = gf.fit(table[["a", "w", "y"]], y, weights=weights)
    close(model.coef, least_squares(table.a, table.y, table.w))


def test_a_predictor_may_differ_from_the_response_in_case_alone(table):
    close(gf.fit({"Y": table.a}, table.y).coef, least_squares(table.a, table.y))


def test_codes_that_are_numbers_in_one_file_and_text_in_the_next(tmp_path):
    for last, keys in ((8, [7, 8]), ("V8", ["7", "V8"])) * 2:
        (path := tmp_path / f"{last}.csv").write_text("y,k\n" + "1,7\n" * 9 + f"2,{last}\n")
        assert list(gf.lm("y ~ 1", path, by="k")) == keys


def test_a_matrix_has_the_plan_of_a_table_of_its_columns():
    X, Y = np.hsplit(np.random.default_rng(0).normal(size=(20, 6)), [4])
    columns = {f"x{j}": column for j, column in enumerate(X.T)}
    plans = [gf.fit(each, Y, weights=np.ones(20))["y1"]._estimate.plan for each in (X, columns)]
    assert plans[0] == plans[1]
