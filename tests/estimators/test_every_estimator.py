"""What must hold of every estimator. A new one needs only its keywords in `ASKED_BY`."""

import pickle
from dataclasses import dataclass

import numpy as np
import pytest

import gramfit as gf
from gramfit import _core
from gramfit.covariance import COVARIANCES
from gramfit.estimators.base import Estimator
from gramfit.estimators.registry import ESTIMATORS, estimator_for
from support import close, same_bits

FORMULA = "y ~ a + b * g"
ASKED_BY = {
    "least squares": [{}],
    "two-stage least squares": [],  # which a formula asks for, as it does for the next two
    "absorbed effects": [],
    "two-stage least squares with absorbed effects": [],
    "ridge": [{"alpha": 2.5}, {"alpha": "gcv", "standardize": True}],
    "lasso": [{"alpha": "gcv", "penalty": "lasso"}],
    "elastic net": [{"alpha": 0.1, "penalty": "elasticnet", "l1_ratio": 0.3, "positive": True}],
    "non-negative ridge": [{"alpha": 2.5, "positive": True}],
    "non-negative least squares": [{"positive": True}],
}


@pytest.fixture(params=[x for each in ESTIMATORS for x in ASKED_BY[each.name]], ids=str)
def options(request):
    return request.param


def test_keywords_and_estimator_give_each_other(options):
    estimator = estimator_for(options)
    assert options in ASKED_BY[estimator.name]
    assert estimator_for(estimator.options) == estimator


def test_predictions_and_sums_of_squares_follow_from_the_coefficients(options, table):
    model = gf.lm(FORMULA, table, weights="w", **options)
    fit = model.design(table) @ model.coef
    close(model.predict(table), fit)
    close(model.sse, table.w @ (table.y - fit) ** 2)
    close(model.df_model + model.df_resid, model.n - 1)


def test_the_rows_may_come_in_any_pieces(options, table):
    halves = (gf.Accumulator(FORMULA).update(table[at]) for at in np.s_[100:, :100])
    close(sum(halves).fit(**options).coef, gf.lm(FORMULA, table, **options).coef)


def test_frequencies_are_repeated_rows(options, table):
    counts = np.arange(len(table)) % 3
    weighted = gf.lm(FORMULA, table, weights=counts, weight_kind="frequency", **options)
    repeated = gf.lm(FORMULA, table.loc[table.index.repeat(counts)], **options)
    close([*weighted.coef, *weighted.se], [*repeated.coef, *repeated.se])


def test_a_refit_is_a_fit(options, table):
    refit = gf.lm(FORMULA, table, **options).refit("y ~ a + g")
    close(refit.coef, gf.lm("y ~ a + g", table, **options).coef)


def test_several_responses_are_separate_fits(options, table):
    for name, model in gf.lm("cbind(y, c) ~ a + g", table, **options).items():
        close(model.coef, gf.lm(f"{name} ~ a + g", table, **options).coef)


def test_groups_are_separate_fits(options, table):
    table = table[(table.g != table.g.min()) | (table.h != table.h.min())]
    groups = gf.lm(FORMULA, table, by="h", **options)
    for key, rows in table.groupby("h"):
        alone, listed = gf.lm(FORMULA, rows, **options), groups.coef_table()["group"] == key
        assert groups[key].names == alone.names
        close([*groups[key].coef, groups[key].df_resid], [*alone.coef, alone.df_resid])
        close(groups.coef_table()["se"][listed], alone.se)
        close(groups.predict(rows), alone.predict(rows))


@pytest.mark.parametrize("by", [None, "h"])
def test_it_survives_saving_and_pickling(options, by, table, tmp_path):
    model = gf.lm(FORMULA, table, by=by, **options)
    model.save(tmp_path / "model.json")
    for copy in (gf.load(tmp_path / "model.json"), pickle.loads(pickle.dumps(model))):
        assert (copy.summary(), copy.to_dict()) == (model.summary(), model.to_dict())
        same_bits(copy.predict(table), model.predict(table))


def test_the_summary_makes_no_remark_that_programs_lack(options, table):
    for model in (gf.lm(FORMULA, table, **options), gf.lm(FORMULA, table, by="h", **options)):
        assert " ".join(model.summary().split()).endswith(" ".join(model.notes))
        assert model.summary().startswith(estimator_for(options).title)


@pytest.mark.parametrize("cov", COVARIANCES)
def test_it_has_every_covariance_or_none(options, cov, table):
    asked = {"cov": cov, "cluster": "firm" if cov == "CR1" else None, **options}
    if estimator_for(options).has_errors:
        model = gf.lm(FORMULA, table, **asked)
        close(np.sqrt(np.diag(model.cov)), model.se)
        close(model.test("a = 0").statistic, model.t[1])
    elif cov == "classical":
        model = gf.lm(FORMULA, table, **asked)
        assert np.isnan([*model.se, *model.cov.flat, model.f]).all()
        with pytest.raises(gf.DataError, match="has no intervals"):
            model.predict(table, "confidence")
    else:
        with pytest.raises(ValueError, match="no standard errors"):
            gf.lm(FORMULA, table, **asked)


@dataclass(frozen=True)
class Halved(Estimator):
    """Half of least squares, with no factorization of its own."""

    name, title, has_errors = "halved", "Halved regression", False
    native = _core.LeastSquares()

    @classmethod
    def from_options(cls, options):
        return cls()

    @property
    def options(self):
        return {"standardize": False}

    def solve(self, sample, layout, responses, alpha=None):
        solved = zip(responses, super().solve(sample, layout, responses), strict=True)
        sums = sample.sums
        return [_core.solution_at(sums, layout, j, each.exact_coef / 2) for j, each in solved]


def test_a_new_estimator_is_one_class_and_one_line(table, tmp_path):
    whole = gf.lm(FORMULA, table)
    ESTIMATORS.insert(0, Halved)
    try:
        gf.lm(FORMULA, table, standardize=False).save(tmp_path / "model.json")
        model = gf.load(tmp_path / "model.json")
    finally:
        ESTIMATORS.remove(Halved)
    close(model.predict(table), whole.predict(table) / 2)
    close(model.sse, np.sum((table.y - whole.predict(table) / 2) ** 2))
    assert model.summary().startswith("Halved regression")
