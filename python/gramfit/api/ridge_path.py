"""`ridge_path`: coefficients and scores over many penalties, from one pass."""

from __future__ import annotations

from dataclasses import replace
from typing import Any, Unpack

import numpy as np

from ..inference.estimate import solve
from ..inference.statistics import read_only
from ..options import FitOptions, check_value, checked, ridge_of
from ..plan import Floats
from ..report.table import Table
from ..report.text import format_number, strict_json
from ..ridge.problem import HeldOut, Problem
from ..sums.sums import Sums
from .accumulator import Accumulator
from .model import Model
from .summing import open_rows, problem_of, stored_sums, summed

_HEADINGS = {"sse": "SSE", "r2": "R²", "gcv": "GCV", "cv": "CV", "cv_se": "CV's SE"}
_SHOWN_ROWS = 20


def ridge_path(source: Any, data: Any = None, /, **options: Unpack[FitOptions]) -> Any:
    """The `RidgePath` of `X, y`, of `formula, data`, or of a `Model` or an `Accumulator`.

    alphas: the penalties. By default, 100 that span the eigenvalues.
    folds, seed: a count of folds or a column of them, to cross-validate in the same pass.

    The other options are those of `fit` and `lm`. Several responses give a mapping of paths.
    """
    given = checked(options, FitOptions, "ridge_path")
    if "alpha" in given:
        raise TypeError("ridge_path takes alphas=, a list. For cross-validation, give folds=.")
    if isinstance(source, Model | Accumulator):
        sums = stored_sums(source, data, given)
    elif data is None:
        raise TypeError("ridge_path takes X and y, a formula and data, a Model or an Accumulator")
    else:
        sums = summed(*open_rows(source, data, given), given)
    plan, responses = sums.recipe.plan, list(range(len(sums.recipe.responses)))
    if isinstance(source, Model):
        plan, responses = source._estimate.plan, [source._estimate.response]
        given = {**source.ridge_options, **given}
    problem = problem_of(sums, plan, given)
    grids = problem.grids(given.get("alphas"), responses)
    held_out = problem.cross_validate(grids) if problem.has_folds else {}
    paths = [RidgePath(sums, problem, j, grid, held_out.get(j)) for j, grid in grids.items()]
    if sums.recipe.several and not isinstance(source, Model):
        return {path.response: path for path in paths}
    return paths[0]


class RidgePath:
    """Arrays with an entry for each of `alphas`; `coef` has a row, in the order of `names`.

    `df` counts the intercept. `gcv` and `cv` estimate the mean squared error on new rows. `cv` and
    its standard error `cv_se` are None without folds.
    """

    def __init__(
        self, sums: Sums, problem: Problem, response: int, alphas: Floats, held_out: HeldOut | None
    ) -> None:
        self._sums = replace(sums, recipe=replace(sums.recipe, cov="classical"))
        self._plan, self._response = problem.plan, response
        self._penalized = {
            "penalize_intercept": problem.penalize_intercept,
            "standardize": problem.standardize,
        }
        self._scales = problem.root.scales()
        spectrum = problem.spectrum
        self.response = sums.recipe.responses[response]
        self.names = list(problem.coding.names)
        self.alphas = read_only(alphas)
        self.coef = read_only(spectrum.coef(alphas, response))
        self.df = read_only(spectrum.df(alphas))
        self.sse = read_only(spectrum.sse(alphas, response))
        sst = float(np.sum(problem.root.y[:, response] ** 2))
        self._response_scale = (sst / problem.root.weight) ** 0.5
        self.r2 = read_only(1 - self.sse / (sst or np.nan))
        self.gcv = read_only(spectrum.gcv(alphas, response))
        self.cv = None if held_out is None else read_only(held_out.mse)
        self.cv_se = None if held_out is None else read_only(held_out.se)

    @property
    def best(self) -> int:
        """The position of the least `cv`, or without folds of the least `gcv`."""
        return int(np.argmin(self.gcv if self.cv is None else self.cv))

    @property
    def alpha(self) -> float:
        """The penalty at `best`."""
        return float(self.alphas[self.best])

    @property
    def alpha_1se(self) -> float | None:
        """The largest penalty whose `cv` is within a standard error of the least."""
        if self.cv is None or self.cv_se is None:
            return None
        return float(self.alphas[self.cv <= (self.cv + self.cv_se)[self.best]].max())

    def model(self, alpha: float | None = None) -> Model:
        """The model at any penalty, by default the best. It reads no rows."""
        alpha = self.alpha if alpha is None else alpha
        check_value("alpha", alpha)
        ridge = ridge_of({"alpha": alpha, **self._penalized})
        return Model(solve(self._sums, ridge, self._plan, self._response)[0])

    def table(self) -> Table:
        """Columns `alpha`, `df`, `sse`, `r2`, `gcv`, and with folds `cv` and `cv_se`."""
        return self._table(np.arange(len(self.alphas)), [])

    def plot(self, **options: Any) -> Any:
        """A matplotlib figure of the coefficients and the scores. It takes `ax`, a pair of axes."""
        from ..plots.trade_off import ridge_figure

        return ridge_figure(self, **options)

    def to_dict(self) -> dict[str, Any]:
        """The members by name, fit for strict JSON."""
        names = ("response", "names", "alphas", "coef", "df", *_HEADINGS, "alpha", "alpha_1se")
        return dict(strict_json({name: getattr(self, name) for name in names}))

    def _table(self, rows: Any, notes: list[str]) -> Table:
        columns = {name: getattr(self, name) for name in ("df", *_HEADINGS)}
        present = {name: values[rows] for name, values in columns.items() if values is not None}
        method = "GCV" if self.cv is None else "The cross-validated error"
        verdict = f"{method} is least at alpha = {format_number(self.alpha)}"
        if len(self.alphas) > 1 and self.alpha in (self.alphas.min(), self.alphas.max()):
            verdict += f", the {'largest' if self.alpha == self.alphas.max() else 'smallest'} tried"
        if self.alpha_1se is not None:
            verdict += f", and within a standard error of it up to {format_number(self.alpha_1se)}"
        return Table(
            {"alpha": self.alphas[rows], **present},
            index=0,
            headings=_HEADINGS,
            notes=[f"{verdict}.", *notes],
        )

    def _overview(self) -> Table:
        rows, notes = spread_rows(len(self.alphas), self.best)
        return self._table(rows, notes)

    def __repr__(self) -> str:
        return repr(self._overview())

    def _repr_html_(self) -> str:
        return self._overview().to_html()


def spread_rows(count: int, best: int) -> tuple[Any, list[str]]:
    """A screenful of evenly spaced rows that includes the best, and a note if some are left out."""
    if count <= _SHOWN_ROWS + 1:
        return np.arange(count), []
    rows = np.union1d(np.linspace(0, count - 1, _SHOWN_ROWS).round().astype(int), best)
    return rows, [f"{len(rows)} of {count:,} rows are shown."]
