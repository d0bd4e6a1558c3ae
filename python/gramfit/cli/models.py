"""Saved files as the models and accumulators that commands need."""

from __future__ import annotations

from typing import Any

from ..api.accumulator import Accumulator
from ..api.groups import Groups
from ..api.loading import load
from ..api.model import Model
from ..errors import DataError


def load_model(path: str) -> Model | Groups:
    saved = load(path)
    result = saved.fit() if isinstance(saved, Accumulator) else saved
    return result if isinstance(result, Groups) else one_model(result, path)


def one_model(result: Any, path: str) -> Model:
    if not isinstance(result, Model):
        each = "group" if isinstance(result, Groups) else "response"
        raise DataError(f"{path} holds a model for each {each}, but this takes one model.")
    return result


def accumulator_of(saved: Any) -> Accumulator:
    return saved if isinstance(saved, Accumulator) else saved.accumulator()


def fit_like(saved: Any, accumulator: Accumulator, options: dict[str, Any]) -> Any:
    """The fit of `accumulator` with the penalty and the terms of `saved`, but for `options`."""
    if isinstance(saved, Accumulator):
        return accumulator.fit(**options)
    penalty = saved.ridge_options
    if "alpha" in options:
        penalty = {**penalty, "alphas": None}
    result = accumulator.fit(**{**penalty, **options})
    if isinstance(result, dict) and isinstance(saved, Model):
        result = result[saved.response]
    if isinstance(saved, Model) and saved.formula != result.formula:
        result = result.refit(saved.formula)
    return result
