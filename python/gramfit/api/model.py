"""`Model`: a fitted regression and everything that can be asked of it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, Unpack, overload

import numpy as np

from ..covariance import require_classical
from ..estimators.estimate import Estimate, solve
from ..estimators.penalized.estimator import revised
from ..estimators.registry import estimator_for
from ..estimators.selection import Criterion, Method, inheriting, select
from ..execution import Unseen
from ..formatting import plural, printable, strict_json
from ..formula import restrict
from ..inference import anova, coefficients, collinearity, hypothesis, instruments
from ..inference.selection import selection_table
from ..inference.statistics import Statistics
from ..names import as_names
from ..options import (
    READING,
    SOLVING,
    Alpha,
    GroupOptions,
    NewRowOptions,
    PlotKind,
    ReadOptions,
    SolveOptions,
    check_value,
    checked,
    run_of,
)
from ..plan import Floats
from ..prediction.delivery import Target, deliver
from ..prediction.opening import open_fitted, open_rows
from ..prediction.prediction import Predict
from ..report import notes
from ..table import Table, read_only
from .regression import Regression

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from numpy.typing import ArrayLike

    from ..inference.diagnostics import Diagnostics
    from ..report.summary import Summary

_MEMBERS = (
    *("formula", "response", "names", "coef", "se", "t", "p", "aliased"),
    *("n", "n_dropped", "rank", "df_model", "df_resid", "df_test", "sse", "ssr", "sst"),
    *("sigma", "sigma_ml", "loglik", "aic", "bic", "r2", "r2_adj", "f", "f_p", "alpha"),
    *("r2_within", "n_singletons"),
    *("cov_type", "n_clusters", "notes"),
)
_OWN_TO_A_FIT = ("formula", "intercept", "terms", "instruments", "offset", "stage_response")


class Model(Statistics, Regression):
    """A fitted regression. It is immutable, and holds sums, or if wide and penalised its rows.

    Methods that read rows take what `lm` takes, or X (and y) if the model came from arrays,
    with the options for threads, progress and text files.
    """

    _estimate: Estimate
    __iter__ = None  # Python would otherwise try the keys 0, 1, 2 and so on.

    def __getitem__(self, name: str) -> coefficients.Coefficient:
        """One coefficient's `coef`, `se`, `t`, `p`, `low` and `high`."""
        return coefficients.by_name(self, name)

    def __contains__(self, name: str) -> bool:
        return coefficients.has_name(self, name)

    @property
    def notes(self) -> list[str]:
        """Every remark of the summary, as a list of sentences."""
        return notes.on_model(self)

    @cached_property
    def first_stage(self) -> Mapping[str, Model]:
        """The regression of each endogenous column of numbers on all the instruments."""
        stages = self._estimate.first_stages
        return instruments.FirstStages({name: Model(stage) for name, stage in stages.items()})

    @cached_property
    def iv_tests(self) -> Table | None:
        """The first-stage F tests, Wu-Hausman's and Sargan's. None without instruments."""
        return instruments.test_table(self._estimate) if self._estimate.plan.instruments else None

    def conf_int(self, level: float = 0.95) -> Floats:
        """A row of low and high for each coefficient."""
        self._estimate.estimator.require_errors("intervals")
        margin = coefficients.margin(self.se, self.df_test, level, self.sse == 0)
        return read_only(np.column_stack((self.coef - margin, self.coef + margin)))

    def coef_table(self, level: float = 0.95) -> Table:
        """Columns `term`, `coef`, `se`, `t`, `p`, `low` and `high`."""
        return coefficients.of_model(self, level)

    def summary(self, level: float = 0.95, *, max_rows: int | None = 200) -> Summary:
        """The report: a string, which a notebook shows as HTML."""
        from ..report.summary import summarise

        return summarise(self, level, max_rows)

    def anova(self, type: Literal[1, 2, 3] | None = None) -> Table:
        """Rows Model, Error and Total; or with `type`, a row for each term and then Error.

        Type 1 adds the terms in order. Type 2 adds each to all that do not contain it. Type 3
        adds each to all the others, under sum-to-zero contrasts.
        """
        return anova.overall(self) if type is None else anova.by_term(self, type)

    def test(
        self,
        equations: str | ArrayLike,
        targets: ArrayLike | None = None,
        /,
        *,
        alternative: hypothesis.Alternative = "two-sided",
    ) -> hypothesis.HypothesisTest:
        """The t test of one equation such as "x = 1", or the F test of several: "a = b, c = 0".

        Smooth functions such as "a / b = 1" are tested by the delta method. A matrix L, with a
        column for each of `names`, tests Lβ = `targets`, which are 0 by default.
        """
        return hypothesis.test(self, equations, alternative, targets)

    @overload
    def vif(self, *, terms: Literal[False] = False) -> Floats: ...
    @overload
    def vif(self, *, terms: Literal[True]) -> Table: ...
    def vif(self, *, terms: bool = False) -> Floats | Table:
        """Variance inflation in the order of `names`, with NaN for the intercept.

        With `terms`, a table of each term's generalised VIF, which no choice of baseline changes.
        """
        if terms:
            return collinearity.by_term(self._estimate)
        return read_only(collinearity.by_column(self._estimate))

    @overload
    def design(self, data: object, **options: Unpack[NewRowOptions]) -> Floats: ...
    @overload
    def design(
        self, data: object, *, lazy: Literal[True], **options: Unpack[NewRowOptions]
    ) -> Any: ...
    def design(
        self,
        data: Any,
        *,
        unseen: Unseen = "raise",
        lazy: bool = False,
        **options: Unpack[GroupOptions],
    ) -> Any:
        """The design matrix Φ, with a column for each of `names`. `lazy` is as for `predict`."""
        given = checked(options, READING, "design")
        plan, rows = open_rows(self._estimate, data, given)
        return deliver(Predict(self._estimate, plan, "design", unseen), rows, run_of(given), lazy)

    def diagnose(
        self, data: Any, y: Any = None, *, weights: Any = None, **options: Unpack[ReadOptions]
    ) -> Diagnostics:
        """Checks the model's assumptions on the rows that it was fitted to."""
        from ..inference.diagnostics import diagnose

        given = checked(options, READING, "diagnose")
        rows = open_fitted(self._estimate, data, y, given, weights)
        return diagnose(Model(self._estimate.factored()), rows, run_of(given))

    @overload
    def influence(
        self,
        data: object,
        y: object = None,
        *,
        weights: object = None,
        **options: Unpack[ReadOptions],
    ) -> Table: ...
    @overload
    def influence(
        self,
        data: object,
        y: object = None,
        *,
        weights: object = None,
        out: Target,
        keep: str | Sequence[str] = (),
        **options: Unpack[ReadOptions],
    ) -> None: ...
    def influence(
        self,
        data: Any,
        y: Any = None,
        *,
        weights: Any = None,
        out: Target | None = None,
        keep: str | Sequence[str] = (),
        **options: Unpack[ReadOptions],
    ) -> Table | None:
        """Each fitted row's `leverage`, `studentized` residual and `cooks_distance`.

        `out` and `keep` stream them to a file, as in `predict`.
        """
        from ..inference.diagnostics.influence import Influence

        given = checked(options, READING, "influence")
        rows = open_fitted(self._estimate, data, y, given, weights)
        work = Influence(Model(self._estimate.factored()), rows)
        values = deliver(work, work.rows_to_read(rows), run_of(given), False, out, keep)
        return None if values is None else Table(dict(zip(work.names, values.T, strict=True)))

    def plot(
        self,
        data: Any = None,
        y: Any = None,
        *,
        kind: PlotKind | None = None,
        x: str | None = None,
        terms: str | Sequence[str] | None = None,
        level: float = 0.95,
        ax: Any = None,
        weights: Any = None,
        **options: Unpack[ReadOptions],
    ) -> Figure:
        """Draws the model, and returns the matplotlib figure.

        `x` is the column to draw the fit along, `terms` the coefficients to show, and `ax` the
        axes to draw on.
        """
        from ..report.plots import plot

        given = checked(options, READING, "plot")
        rows = None if data is None else open_fitted(self._estimate, data, y, given, weights)
        return plot(self, rows, run_of(given), kind, x, terms, level, ax)

    def refit(
        self,
        formula: str | None = None,
        alpha: Alpha | None = None,
        **options: Unpack[SolveOptions],
    ) -> Model:
        """The model with fewer terms or another penalty, from the same rows but with no pass.

        What is not given stays as it was. It also takes `penalty`, `positive` and the other
        options of penalties. A model with robust errors refits only with `cov="classical"`.
        """
        estimate = self._estimate
        given = checked({**options, "alpha": alpha}, SOLVING, "refit")
        require_classical(given, self.cov_type)
        sample = estimate.sample.classical()
        plan = estimate.plan if formula is None else restrict(estimate.plan, formula)
        estimator = estimator_for(revised(self.ridge_options, given), plan)
        return Model(inheriting(solve(sample, estimator, plan, estimate.response)[0], estimate))

    def _with_terms_of(self, earlier: Model) -> Model:
        """This fit of every term in the sums, cut down as one of fewer rows had been."""
        estimate, chosen = self._estimate, earlier._estimate
        plan = replace(
            estimate.plan, **{name: getattr(chosen.plan, name) for name in _OWN_TO_A_FIT}
        )
        if plan != estimate.plan:
            estimator = estimator_for(self.ridge_options, plan)
            (estimate,) = solve(estimate.sample, estimator, plan, estimate.response)
        return Model(inheriting(estimate, chosen))

    def select(
        self,
        method: Method,
        criterion: Criterion = "aic",
        *,
        keep: str | Sequence[str] = (),
        cov: Literal["classical"] | None = None,
    ) -> Model:
        """The model with the chosen terms, from the same rows but with no pass.

        `method` is "forward", "backward" or "both", as in R's `step`, or "best" for the best of all
        subsets. `criterion` is "aic", "bic", or "cv" if the fit had `folds`. The terms in `keep`
        are in every model. A model with robust errors selects only with `cov="classical"`.
        """
        check_value("method", method)
        check_value("criterion", criterion)
        require_classical(checked({"cov": cov}, SOLVING, "select"), self.cov_type)
        return Model(select(self._estimate, method, criterion, as_names(keep)))

    @property
    def selection(self) -> Table | None:
        """For a model from `select`, its steps or the best subset of each size."""
        path = self._estimate.selection
        return selection_table(self, path) if path and path.subsets else None

    def to_dict(self, level: float = 0.95) -> dict[str, Any]:
        """The members by name, fit for strict JSON: NaN and infinities are None.

        `cov` is None past 1,000 coefficients.
        """
        table = self.coef_table(level)
        members = {name: getattr(self, name) for name in _MEMBERS}
        members["conf_int"] = np.column_stack((table["low"], table["high"]))
        members["cov"] = self.cov if len(table) <= 1000 and self._has_cov() else None
        if self.iv_tests is not None:
            members["iv_tests"] = self.iv_tests.to_dict()
        if self.selection is not None:
            members["selection"] = self.selection.to_dict()
        return {**strict_json(members), "anova": self.anova().to_dict()}

    def __repr__(self) -> str:
        what = self.formula or f"of {self.response} with {plural(len(self.coef), 'coefficient')}"
        return f"<gramfit.Model {printable(what)}: n = {self.n:,}, R² = {self.r2:.4f}>"
