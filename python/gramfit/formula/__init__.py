"""Formulas, conditions and hypotheses. They are data: nothing here reaches `eval`."""

from ..plan.slots import input_names
from .compiler import compile_arrays, compile_formula
from .hypothesis import parse_hypothesis
from .restriction import restrict

__all__ = ["compile_arrays", "compile_formula", "input_names", "parse_hypothesis", "restrict"]
