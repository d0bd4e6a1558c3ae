"""The foot of a regression table: what each model is, and how well it fits."""

from __future__ import annotations

from collections.abc import Container, Sequence
from typing import Any

from ..inference.statistics import Statistics


def describe(models: Sequence[Statistics], hidden: Container[str]) -> dict[str, list[Any]]:
    """Each row by its label, with None where it does not apply.

    `hidden` are the terms whose coefficients the table leaves out.
    """
    rows: dict[str, list[Any]] = {"Response": [model.response for model in models]}
    effects = [_effects(model, hidden) for model in models]
    for name in dict.fromkeys(name for own in effects for name in own):
        rows[f"{name} effects"] = ["Yes" if name in own else "No" for own in effects]
    estimators = [model._estimate.estimator for model in models]
    if any(not each.has_errors or each.title != estimators[0].title for each in estimators):
        rows["Estimator"] = [each.title for each in estimators]
    rows["Errors"] = list(map(_errors, models))
    rows["n"] = [model.n for model in models]
    rows["R²"] = [model.r2 for model in models]
    rows["Within R²"] = [model.r2_within if model._estimate.absorbed else None for model in models]
    return {name: values for name, values in rows.items() if values.count(None) < len(values)}


def _effects(model: Statistics, hidden: Container[str]) -> list[str]:
    plan = model._estimate.plan
    terms = [term.name for term in plan.terms if term.columns == (0,) and term.name in hidden]
    return terms + [factor.name for factor in plan.absorbed]


def _errors(model: Statistics) -> str | None:
    estimate = model._estimate
    if not estimate.estimator.has_errors:
        return None
    cluster = " and ".join(str(estimate.sample.spec.name_of(x)) for x in estimate.plan.clusters)
    return f"by {cluster}" if cluster and model.n_clusters else model.cov_type


def baseline_notes(models: Sequence[Statistics]) -> list[str]:
    """Coefficients of one name mean different things under different baselines."""
    baselines: dict[str, dict[str, None]] = {}
    for model in models:
        estimate = model._estimate
        for factor, levels in zip(estimate.plan.factors, estimate.coding.levels, strict=True):
            baselines.setdefault(factor.name, {}).update(dict.fromkeys(levels[:1]))
    return [
        f"The models have different baselines of {name}: {', '.join(found)}."
        for name, found in baselines.items()
        if len(found) > 1
    ]
