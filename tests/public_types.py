"""What a user's type checker must see. mypy checks this file; nothing runs it."""

from typing import assert_type

import numpy as np
from numpy.typing import NDArray

import gramfit as gf


def fits(X: NDArray[np.float64], y: NDArray[np.float64]) -> None:
    assert_type(gf.fit(X, y, weights=y, basis=gf.basis.Polynomial(2)), gf.Model)
    assert_type(gf.fit(X, y, by=y), gf.Groups)
    assert_type(gf.lm("y ~ x", "rows.csv", cov="HC1"), gf.Model)
    assert_type(gf.lm("y ~ x", "rows.csv", by="g")["a"], gf.Model)
    assert_type(gf.Accumulator().update(X, y).fit(alpha="gcv"), gf.Model)
    assert_type(gf.ridge_path(X, y, folds=5).model(), gf.Model)
    gf.lm("y ~ x", "rows.csv", solver="svd")  # type: ignore[call-overload]


def saved_files() -> None:
    assert_type(gf.load("saved.json"), gf.Model | gf.Groups | gf.Accumulator)
    model = assert_type(gf.load("saved.json", gf.Model), gf.Model)
    assert_type(model.predict("rows.csv", "prediction", unseen="nan"), NDArray[np.float64])
    assert_type(model.predict("rows.csv", out="out.csv", keep="id"), None)
