"""Formulas, conditions and hypotheses. They are data: nothing here reaches `eval`."""

from .builder import PlanBuilder, PlanOptions
from .compiler import array_plan, formula_plan
from .hypothesis import parse_hypothesis
from .restriction import restrict

__all__ = [
    "PlanBuilder",
    "PlanOptions",
    "array_plan",
    "formula_plan",
    "parse_hypothesis",
    "restrict",
]
