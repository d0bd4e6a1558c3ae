"""Formulas, conditions and hypotheses. They are data: nothing here reaches `eval`."""

from .assembly import PlanOptions
from .compiler import compile_arrays, compile_formula
from .hypothesis import parse_hypothesis
from .restriction import restrict

__all__ = ["PlanOptions", "compile_arrays", "compile_formula", "parse_hypothesis", "restrict"]
