"""The sentences under a report: which rows it used, and what a reader could misjudge."""

from __future__ import annotations

import math
import unicodedata
from collections.abc import Iterator

import numpy as np

from ..arguments.columns import ROLES
from ..estimators.sample import Sample
from ..formatting import format_count, format_number, plural, some
from ..inference.statistics import Statistics


def on_rows(sample: Sample) -> Iterator[str]:
    sums, spec, plan = sample.sums, sample.spec, sample.spec.plan
    columns = some([f"{count:,} in {name}" for name, count in sample.dropped_by_column().items()])
    cause = " for missing values" * bool(sums.rows_dropped) + (f" ({columns})" if columns else "")
    yield f"{plural(sums.rows, 'row')} used, {sums.rows_dropped:,} dropped{cause}."
    if sums.rows_filtered:
        yield f"{plural(sums.rows_filtered, 'row')} left out by {spec.filters()}."
    if (weights := spec.name_of(plan.weight)) is not None:
        source = "" if weights == ROLES["weights"] else f" from {weights}"
        if plan.weight_kind == "frequency":
            yield f"Frequency weights{source} make n = {format_count(sums.weight)}."
        else:
            yield f"Rows have precision weights{source}."


def on_model(model: Statistics) -> Iterator[str]:
    estimate = model._estimate
    yield from on_rows(estimate.sample)
    yield from _on_errors(model)
    used = estimate.scoring_plan.inputs_used
    if dates := [each.name for each in used if each.kind == "date" and each.role == "number"]:
        yield f"Dates count as days since 1970-01-01: {some(dates)}."
    yield from _on_levels(model)
    if not estimate.plan.intercept:
        yield "With no intercept, R² and the total SS are uncentred: they measure about 0."
    if aliased := model.aliased:
        yield f"Aliased, and left out because earlier columns determine them: {some(aliased)}."
    if estimate.penalty is None:
        names = model.names
        if inflated := [names[j] for j in np.flatnonzero(estimate.solution.vif > 1e10)]:
            yield f"Nearly collinear, with a VIF above 1e10: {some(inflated)}."
    if model.df_resid == 0:
        yield "There are no residual degrees of freedom, so errors and tests are undefined."
    elif model.sst == 0:
        yield "The response is constant, so R², t and F are undefined."
    elif model.sse == 0:
        yield "The fit is exact, so standard errors are 0, and t and p are undefined."


def _on_levels(model: Statistics) -> Iterator[str]:
    plan = model._estimate.plan
    for index in sorted({factor for term in plan.terms for factor in term.factors}):
        name, levels = plan.factors[index].name, model._estimate.coding.levels(index)
        if len(levels) == 1:
            yield f"{name} is {levels[0]!r} in every row used, so its effect cannot be estimated."
        # Two spellings of one name are two levels, which can even look the same in print.
        spellings: dict[str, list[str]] = {}
        for level in levels if plan.factors[index].kind == "text" else ():
            plain = unicodedata.normalize("NFKC", level).casefold().strip(" .\0")
            spellings.setdefault(plain, []).append(repr(level))
        if alike := [" and ".join(each[:3]) for each in spellings.values() if len(each) > 1]:
            yield f"These levels of {name} are nearly alike, and are kept apart: {some(alike)}."


def _on_errors(model: Statistics) -> Iterator[str]:
    estimate = model._estimate
    if (ridge := estimate.ridge) is not None:
        method = {"gcv": ", chosen by GCV", "cv": ", chosen by cross-validation"}
        yield (
            f"The penalty is alpha = {format_number(model.alpha)}{method.get(str(ridge.alpha), '')}"
            + ", on standardised columns" * ridge.standardize
            + ", and applies to the intercept too" * ridge.penalize_intercept
            + ". Degrees of freedom are effective ones. Ridge estimates are biased on purpose, "
            "so they have no standard errors, tests or intervals."
        )
    elif model.n_clusters is not None:
        name = estimate.sample.spec.name_of(estimate.plan.cluster)
        by = "" if name == ROLES["cluster"] else f" by {name}"
        yield (
            f"Standard errors are clustered{by} (CR1, "
            f"{plural(model.n_clusters, 'cluster')}), and tests have {model.df_test:,} df."
        )
        if math.isnan(model.f) and model.df_model > model.df_test:
            yield "There are too few clusters to test all slopes at once."
    elif model.cov_type != "classical":
        yield f"Standard errors are robust to heteroskedasticity ({model.cov_type})."
