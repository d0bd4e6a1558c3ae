"""`ridge_path` and `lasso_path`: coefficients and scores over many penalties, from one pass."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, ClassVar, TypeVar, Unpack, cast

import numpy as np
from numpy.typing import NDArray

from ..estimators.estimate import solve
from ..estimators.penalized.estimator import revised
from ..estimators.penalized.path import PathScores
from ..estimators.registry import estimator_for
from ..formatting import format_number, strict_json
from ..options import ARRAYS_ONLY, FITTING, FitOptions, Options, check_value, checked
from ..report.notes import on_rows
from ..table import Table, spread_rows
from .accumulator import Accumulator
from .model import Model
from .summing import prepare_study, stored_sample, summed

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_HEADINGS = {"sse": "SSE", "r2": "R²", "gcv": "GCV", "cv": "CV", "cv_se": "CV's SE"}
_Kind = TypeVar("_Kind", bound="_Path")


def ridge_path(source: Any, data: Any = None, /, **options: Unpack[FitOptions]) -> RidgePath:
    """The `RidgePath` of `X, y`, of `formula, data`, or of a `Model` or an `Accumulator`.

    alphas: the penalties. By default, 100 that span the eigenvalues.
    folds, seed: a count of folds or a column of them, to cross-validate in the same pass.

    The other options are those of `fit` and `lm`. Several responses give a mapping of paths.
    """
    given = _checked(options, "ridge_path", ("ridge",))
    return _paths(RidgePath, "ridge_path", source, data, {**given, "penalty": "ridge"})


def lasso_path(source: Any, data: Any = None, /, **options: Unpack[FitOptions]) -> LassoPath:
    """The `LassoPath` of `X, y`, of `formula, data`, or of a `Model` or an `Accumulator`.

    l1_ratio: 1, or that of an elastic net `Model`. Less gives the elastic net's path.
    alphas: the penalties. By default 100, downwards from the least that keeps no column.

    The other options are those of `ridge_path`.
    """
    given = _checked(options, "lasso_path", ("lasso", "elasticnet"))
    earlier = source.ridge_options if isinstance(source, Model) else {}
    l1_ratio = given.get("l1_ratio", earlier.get("l1_ratio", 1))
    penalty = given.get("penalty", "lasso" if l1_ratio == 1 else "elasticnet")
    if penalty == "lasso" and l1_ratio == 1:
        given = {name: value for name, value in given.items() if name != "l1_ratio"}
    return _paths(LassoPath, "lasso_path", source, data, {**given, "penalty": penalty})


def _checked(options: Options, caller: str, penalties: tuple[str, ...]) -> Options:
    given = checked(options, FITTING | ARRAYS_ONLY, caller)
    if "alpha" in given:
        raise TypeError(f"{caller} takes alphas=, a list. For cross-validation, give folds=.")
    if given.get("penalty", penalties[0]) not in penalties:
        raise ValueError(f"{caller} is not for penalty={given['penalty']!r}. Use the other path.")
    return given


def _paths(kind: type[_Kind], caller: str, source: Any, data: Any, given: Options) -> _Kind:
    if isinstance(source, Model | Accumulator):
        sample = stored_sample(source, data, given)
    elif data is None:
        raise TypeError(f"{caller} takes X and y, a formula and data, a Model or an Accumulator")
    else:
        sample = summed(*prepare_study(source, data, given), given)
    plan, responses = sample.spec.plan, list(range(len(sample.spec.responses)))
    if isinstance(source, Model):
        plan, responses = source._estimate.plan, [source._estimate.response]
        given = revised(source.ridge_options, given)
    paths = kind._of(sample, plan, given, responses)
    if sample.spec.several and not isinstance(source, Model):
        return cast("_Kind", {path.response: path for path in paths})
    return paths[0]


class _Path(PathScores):
    _COLUMNS: ClassVar[tuple[str, ...]] = ("df", *_HEADINGS)

    def model(self, alpha: float | None = None) -> Model:
        """The model at any penalty, by default the best. It reads no rows."""
        alpha = self.alpha if alpha is None else alpha
        check_value("alpha", alpha)
        sample, plan, response, asked = self._source
        estimator = estimator_for(revised(asked.options, {"alpha": alpha}))
        return Model(solve(sample, estimator, plan, response)[0])

    def table(self) -> Table:
        """A column for `alpha`, and one for each array that has an entry for each penalty."""
        return self._table(np.arange(len(self.alphas)), [])

    def plot(self, *, ax: Any = None, alpha: float | None = None) -> Figure:
        """The coefficients and the scores, on a pair of axes. `alpha` is the penalty to mark."""
        from ..report.plots.penalty_path import path_figure

        return path_figure(self, ax, alpha)

    def to_dict(self) -> dict[str, Any]:
        """The members by name, fit for strict JSON."""
        names = ("response", "names", "alphas", "coef", *self._COLUMNS, "alpha", "alpha_1se")
        return dict(strict_json({name: getattr(self, name) for name in (*names, "notes")}))

    @property
    def notes(self) -> list[str]:
        """Where the estimated error is least, and which rows were used."""
        method = "GCV" if self.cv is None else "The cross-validated error"
        verdict = f"{method} is least at alpha = {format_number(self.alpha)}"
        if len(self.alphas) > 1 and self.alpha in (self.alphas.min(), self.alphas.max()):
            verdict += f", the {'largest' if self.alpha == self.alphas.max() else 'smallest'} tried"
        if self.alpha_1se is not None:
            verdict += f", and within a standard error of it up to {format_number(self.alpha_1se)}"
        return [f"{verdict}.", *on_rows(self._source.sample)]

    def _table(self, rows: NDArray[np.intp], notes: list[str]) -> Table:
        columns = {name: getattr(self, name) for name in self._COLUMNS}
        present = {name: values[rows] for name, values in columns.items() if values is not None}
        shown = {"alpha": self.alphas[rows], **present}
        return Table(shown, index=0, headings=_HEADINGS, notes=self.notes + notes)

    def _overview(self) -> Table:
        rows, notes = spread_rows(len(self.alphas), self.best)
        return self._table(rows, notes)

    def __repr__(self) -> str:
        return repr(self._overview())

    def _repr_html_(self) -> str:
        return self._overview().to_html()


class RidgePath(_Path):
    """Arrays with an entry for each of `alphas`; `coef` has a row, in the order of `names`.

    `df` counts the intercept. `gcv` and `cv` estimate the mean squared error on new rows. `cv` and
    its standard error `cv_se` are None without folds.
    """


class LassoPath(_Path):
    """The members of `RidgePath`, for the lasso or the elastic net, and `kept`."""

    _COLUMNS = ("kept", *_Path._COLUMNS)

    @property
    def kept(self) -> NDArray[np.intp]:
        """The count of slopes that are not 0."""
        slopes = self.coef[:, len(self.names) - len(self._scales) :]
        return np.asarray(np.count_nonzero(slopes, axis=1))
