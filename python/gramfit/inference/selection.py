"""The table and the note that say how a model's terms were chosen."""

from __future__ import annotations

from itertools import pairwise

from ..estimators.selection_path import Selection, Subset
from ..formatting import plural
from ..table import Table
from .statistics import Statistics

_METHODS = {
    "forward": "Forward selection",
    "backward": "Backward selection",
    "both": "Stepwise selection",
    "best": "Best-subset selection",
}
_CRITERIA = {"aic": "AIC", "bic": "BIC", "cv": "cross-validated MSE"}


def selection_table(model: Statistics, selection: Selection) -> Table:
    subsets, criterion = selection.subsets, selection.criterion
    labels: dict[str, object]
    if selection.method == "best":
        terms = [" + ".join(each.terms) or "(none)" for each in subsets]
        labels = {"size": [len(each.terms) for each in subsets], "terms": terms}
    else:
        changes = ["start", *(_change(*pair) for pair in pairwise(subsets))]
        labels = {"step": list(range(len(subsets))), "change": changes}
    if criterion == "cv":
        scores = [each.score / model._estimate.sums.weight for each in subsets]
    else:
        scores = [model._criterion(criterion, each.sse, each.rank) for each in subsets]
    figures = {"rank": [each.rank for each in subsets], "sse": [each.sse for each in subsets]}
    headings = {"sse": "SSE", "aic": "AIC", "bic": "BIC", "cv": "CV MSE"}
    notes = []
    if unproven := [len(each.terms) for each in subsets if not each.is_proven]:
        notes.append(
            "The chosen subset is the best of all. To save time, these sizes show only the best "
            f"that was found: {', '.join(map(str, unproven))}."
        )
    return Table({**labels, **figures, criterion: scores}, index=2, headings=headings, notes=notes)


def _change(before: Subset, after: Subset) -> str:
    (term,) = set(before.terms) ^ set(after.terms)
    return f"{'add' if term in after.terms else 'drop'} {term}"


def selection_note(model: Statistics, selection: Selection) -> str:
    search = f"{_METHODS[selection.method]} by {_CRITERIA[selection.criterion]}"
    among = plural(selection.candidates, "term")
    if selection.subsets:
        origin = f"kept {len(model._estimate.plan.terms):,} of {among}. The same rows chose them"
    else:
        origin = f"chose among {among} earlier. The rows that it used are in this fit"
    harm = "the p-values are too small and the intervals too narrow"
    if not model._estimate.estimator.has_errors:
        harm = "the error on new rows will be larger than it seems"
    return f"{search} {origin}, so {harm}."
