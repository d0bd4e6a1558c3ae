"""The sentences under a report: which rows it used, and what a reader could misjudge."""

from __future__ import annotations

import unicodedata
from collections.abc import Iterator

import numpy as np

from ..arguments.columns import ROLES
from ..estimators.groups import GroupEstimate, GroupEstimates
from ..estimators.sample import Sample
from ..formatting import format_count, plural, some
from ..inference import instruments
from ..inference.selection import selection_note
from ..inference.statistics import Statistics


def on_rows(sample: Sample, rows_without_model: int = 0, singletons: int = 0) -> Iterator[str]:
    sums, spec, plan = sample.observations, sample.spec, sample.spec.plan
    columns = some([f"{count:,} in {name}" for name, count in sample.dropped_by_column().items()])
    cause = " for missing values" * bool(sums.rows_dropped) + (f" ({columns})" if columns else "")
    used = plural(sums.rows - rows_without_model - singletons, "row")
    yield f"{used} used, {sums.rows_dropped:,} dropped{cause}."
    if singletons:
        yield f"{plural(singletons, 'singleton')} left out, each alone in an absorbed level."
    if rows_without_model:
        yield f"{plural(rows_without_model, 'row')} left out with groups that have no model."
    yield from spec.notes
    if units := [f"{each.name} is in {each.unit!r}" for each in plan.inputs if each.unit]:
        yield f"Numbers are taken as written, without their unit: {some(units)}."
    if sums.rows_filtered:
        yield f"{plural(sums.rows_filtered, 'row')} left out by {spec.filters()}."
    if (weights := spec.name_of(plan.weight)) is not None:
        source = "" if weights == ROLES["weights"] else f" from {weights}"
        if plan.weight_kind == "frequency":
            yield f"Frequency weights{source} make n = {format_count(sums.weight - singletons)}."
        else:
            yield f"Rows have precision weights{source}."
    if sample.forgotten:
        yield f"Earlier rows have decayed, which makes n = {format_count(sample.n)}."
    if spec.qr and (plan.factors or plan.absorbed):
        yield (
            "solver='qr' was not used, because the model has factors. Its rows were summed in "
            "extended precision, which is at least as accurate."
        )


def on_groups(groups: GroupEstimates) -> list[str]:
    rows_without_model = int(groups.sums.group_rows[list(groups.table["faults"])].sum())
    return [
        *on_group_table(groups),
        f"{plural(len(groups.ordered[1]), 'group')}.",
        *on_rows(groups.sample, rows_without_model, groups.table["singletons"]),
        *groups.estimator.notes(None),
        *instruments.group_notes(groups),
        *groups.covariance.notes(groups.sample.spec, groups.scores, True),
    ]


def on_group_table(groups: GroupEstimates) -> list[str]:
    """Which groups' rows of the table are absent, incomplete or unlike the others."""
    notes = []
    if small := groups.without_df:
        notes.append(f"Too few rows in {plural(len(small), 'group')}: {some(small)}.")
    by_cause: dict[str, list[object]] = {}
    for key, why in groups.faults.items():
        by_cause.setdefault(why.rstrip("."), []).append(key)
    for why, keys in by_cause.items():
        notes.append(f"No model for {plural(len(keys), 'group')} ({some(keys)}): {why}.")
    if others := list(map(groups.key_at, groups.table["with_other_baseline"])):
        notes.append(
            f"A factor's first level is absent from {plural(len(others), 'group')} "
            f"({some(others)}). Their terms name the baseline that they use instead."
        )
    return notes


def on_model(model: Statistics) -> list[str]:
    return list(_on_model(model))


def _on_model(model: Statistics) -> Iterator[str]:
    estimate = model._estimate
    yield from on_rows(estimate.sample, singletons=model.n_singletons)
    if estimate.selection is not None:
        yield selection_note(model, estimate.selection)
    if estimate.estimator.has_exact_zeros:
        yield _on_kept(model)
    yield from estimate.estimator.notes(model.alpha)
    yield from instruments.notes(estimate)
    yield from estimate.covariance.notes(estimate.sample.spec, estimate.scores, False)
    if estimate.scores is not None and model.df_resid and model.sse:
        yield from _on_robust_errors(model)
    used = estimate.scoring_plan.inputs_used
    if dates := [each.name for each in used if each.kind == "date" and each.role == "number"]:
        yield f"Dates count as days since 1970-01-01: {some(dates)}."
    yield from _on_levels(model)
    if not estimate.plan.has_constant:
        yield "With no intercept, R² and the total SS are uncentred: they measure about 0."
    if aliased := model.aliased:
        cause = "the absorbed effects or " * bool(estimate.absorbed) + "earlier columns"
        yield f"Aliased, and left out because {cause} determine them: {some(aliased)}."
    if estimate.estimator.has_errors:
        names = model.names
        if inflated := [names[j] for j in np.flatnonzero(estimate.solution.vif > 1e10)]:
            yield f"Nearly collinear, with a VIF above 1e10: {some(inflated)}."
    if model.df_resid == 0:
        yield "There are no residual degrees of freedom, so errors and tests are undefined."
    elif model.sst == 0:
        yield "The response is constant, so R², t and F are undefined."
    elif model.sse == 0:
        yield "The fit is exact, so standard errors are 0, and t and p are undefined."


def _on_kept(model: Statistics) -> str:
    first = int(model._estimate.plan.intercept)
    names, is_kept = np.array(model.names[first:], object), model.coef[first:] != 0
    kept = f"Kept {is_kept.sum():,} of {plural(len(names), 'slope')}."
    return kept if is_kept.all() else f"{kept} Exactly 0: {some(names[~is_kept].tolist())}."


def _on_levels(model: Statistics) -> Iterator[str]:
    estimate, plan = model._estimate, model._estimate.plan
    for index in sorted({factor for term in plan.terms for factor in term.factors}):
        name, levels = plan.factors[index].name, estimate.coding.levels[index]
        if (
            isinstance(estimate, GroupEstimate)
            and levels[0] != estimate.groups.coding.levels[index][0]
        ):
            yield f"The baseline of {name} is {levels[0]!r}, the first level that this group has."
        if len(levels) == 1:
            yield f"{name} is {levels[0]!r} in every row used, so its effect cannot be estimated."
        # Two spellings of one name are two levels, which can even look the same in print.
        spellings: dict[str, list[str]] = {}
        for level in levels if plan.factors[index].kind == "text" else ():
            plain = unicodedata.normalize("NFKC", level).casefold().strip(" .\0")
            spellings.setdefault(plain, []).append(repr(level))
        if alike := [" and ".join(each[:3]) for each in spellings.values() if len(each) > 1]:
            yield f"These levels of {name} are nearly alike, and are kept apart: {some(alike)}."


def _on_robust_errors(model: Statistics) -> Iterator[str]:
    if not model._estimate.solution.has_errors:
        yield "The saved robust errors were wrong, and are left out. Fit the rows again for them."
        return
    if model.df_test == 0:
        return
    names = np.array(model.names, object)
    if unknown := names[np.isnan(model.se) & ~np.isnan(model.coef)].tolist():
        yield (
            "A row with a leverage of 1 is fitted exactly and shows nothing of its own variance, "
            f"so these have no {model.cov_type} error: {some(unknown)}."
        )
    if vanishing := names[model.se == 0].tolist():
        example = ", as when the model has a term for each cluster" * bool(model.n_clusters)
        yield (
            f"The residuals give these a robust variance of 0{example}, so they have no tests or "
            f"intervals: {some(vanishing)}."
        )
    if model._estimate.solution.clusters and model.df_model > model.df_test:
        units = "clusters" if model.n_clusters else "periods"
        yield f"There are too few {units} to test all slopes at once."
