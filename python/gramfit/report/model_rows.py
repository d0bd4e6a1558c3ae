"""The foot of a regression table: what each model is, and how well it fits."""

from __future__ import annotations

from collections.abc import Container, Sequence
from typing import Any

from ..formatting import format_number
from ..inference import instruments
from ..inference.statistics import Statistics
from ..plan import Plan


def describe(models: Sequence[Statistics], hidden: Container[str]) -> dict[str, list[Any]]:
    """Each row by its label, with None where it does not apply.

    `hidden` are the terms whose coefficients the table leaves out.
    """
    rows: dict[str, list[Any]] = {"Response": [model.response for model in models]}
    effects = [_effects(model._estimate.plan, hidden) for model in models]
    for name in dict.fromkeys(name for own in effects for name in own if own[name]):
        rows[f"{name} effects"] = ["Yes" if name in own else "No" for own in effects]
    if set(estimators := list(map(_estimator, models))) != {"OLS"}:
        rows["Estimator"] = estimators
    rows["alpha"] = [format_number(model.alpha, 3) if model.alpha else None for model in models]
    rows["Errors"] = list(map(_errors, models))
    rows["n"] = [model.n for model in models]
    rows["R²"] = [model.r2 for model in models]
    rows["Within R²"] = [x.r2_within if x._estimate.plan.absorbed else None for x in models]
    stages = list(map(_first_stage_tests, models))
    rows |= {name: [each.get(name) for each in stages] for own in stages for name in own}
    return {name: values for name, values in rows.items() if values.count(None) < len(values)}


def _effects(plan: Plan, hidden: Container[str]) -> dict[str, bool]:
    """Each term of factors alone, named as if it were absorbed, and whether it is not shown."""
    effects = {each.name: True for each in plan.absorbed}
    for term in plan.terms:
        if term.columns == (0,):
            factors = (plan.factors[index] for index in term.factors)
            names = ((plan.input_at(factor.slot) or factor).name for factor in factors)
            effects.setdefault("^".join(names), term.name in hidden)
    return effects


def _estimator(model: Statistics) -> str:
    estimate = model._estimate
    if not estimate.estimator.has_errors:
        return estimate.estimator.name
    return "2SLS" if estimate.plan.instruments else "OLS"


def _first_stage_tests(model: Statistics) -> dict[str, float]:
    if not model._estimate.plan.instruments:
        return {}
    table = instruments.test_table(model._estimate)
    tests = zip(table.labels, table["statistic"].tolist(), strict=True)
    return {name: f for name, f in tests if name.partition(":")[0].endswith("-stage F")}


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
