"""The variables that terms are made of: numbers, factors and bases."""

from __future__ import annotations

from collections.abc import Callable, Container, Sequence
from functools import partial
from typing import Any, NamedTuple, TypeAlias

from .. import basis
from ..basis.base import Basis, NumericVariable
from ..basis.cut import Cut
from ..data.base import Column
from ..errors import FormulaError
from ..plan import Factor
from ..plan.plan import TRUE_SUFFIX
from . import constants
from .expressions import Expressions
from .syntax import Node


class Expandable(NamedTuple):
    """A basis with its inputs, which may yet need a look at the data."""

    name: str
    basis: Basis
    slots: tuple[int, ...]

    @property
    def key(self) -> tuple[str, tuple[int, ...]]:
        """The same for all that give the same columns."""
        return repr(self.basis), self.slots


class _Signature(NamedTuple):
    """`positional` names the options that may follow the inputs; `options` all that may be set."""

    make: Any
    positional: tuple[str, ...]
    options: tuple[str, ...]
    several_inputs: bool = False


Variable: TypeAlias = NumericVariable | Factor | Expandable

_MOST_BOOLEAN_FACTORS = 3
_KNOTS = ("knots", "bounds", "intercept")
_BUMPS = ("centers", "width", "bounds")
_BASES = {
    "poly": _Signature(basis.polynomial.poly, ("degree",), ("raw", "alpha", "norm2"), True),
    "scale": _Signature(basis.polynomial.Scale, ("center", "scale"), ()),
    "center": _Signature(partial(basis.polynomial.Scale, scale=False), ("center",), ()),
    "gauss": _Signature(basis.Gaussian, ("count",), _BUMPS, True),
    "sigmoid": _Signature(basis.Sigmoid, ("count",), _BUMPS),
    "wavelet": _Signature(basis.Wavelet, ("levels", "kind"), ("bounds",)),
    "fourier": _Signature(basis.Fourier, ("order", "period"), ("bounds",)),
    "bs": _Signature(basis.Spline, ("df",), ("degree", *_KNOTS)),
    "cut": _Signature(Cut, ("breaks", "labels"), ("right", "include_lowest", "ref")),
    "ns": _Signature(lambda **options: basis.Spline(natural=True, **options), ("df",), _KNOTS),
}
_FACTORS = {"C": "ref", "relevel": "ref", "factor": "levels", "as.factor": "levels"}
_SYNONYMS = {"Boundary.knots": "bounds", "centres": "centers", "include.lowest": "include_lowest"}
_SYNONYMS |= dict.fromkeys(("reference", "baseline", "base"), "ref")
WHOLE_TERMS = (*_BASES, *_FACTORS, "i", "offset", "cbind")


def response_nodes(left: Node, rename: Callable[[str], str]) -> list[tuple[str, Node]]:
    """Each response with its name, which `cbind(name=...)` may give it."""
    responses = []
    for node in left.children if left.function == "cbind" and left.children else (left,):
        if node.kind == "keyword":
            responses.append((node.value, node.children[0].bare))
        else:
            node = node.bare
            responses.append(
                (rename(node.value) if node.kind == "name" else node.spell(rename), node)
            )
    return responses


def variable_name(node: Node, rename: Callable[[str], str]) -> str:
    """A column alone goes by its own name, without back-quotes."""
    if node.kind == "name":
        return plain_name(rename(node.value))
    return node.spell(rename) if node.kind == "call" else f"({node.spell(rename)})"


def plain_name(column_name: str) -> str:
    return "`Intercept`" if column_name == "Intercept" else column_name


def indicator_columns(main_effects: Sequence[Column], intercept: bool) -> set[str]:
    """The booleans to sum as 0/1 columns, among columns that are in no interaction.

    Factors need a table for each pair, which only a few can afford. Without an intercept the first
    stays a factor, since it may need a column for each value.
    """
    names = [x.name for x in main_effects if x.kind == "boolean" and not x.declared_levels]
    if len(names) <= _MOST_BOOLEAN_FACTORS:
        return set()
    return set(names if intercept else names[1:])


def column_variable(
    column: Column, name: str, expressions: Expressions, indicators: Container[str]
) -> NumericVariable | Factor:
    """A column by itself. `indicators` names the booleans that are 0/1 columns."""
    if column.name in indicators:
        return NumericVariable(name, [expressions.read(column, "number")], [name + TRUE_SUFFIX])
    if column.kind in ("text", "boolean") or column.declared_levels:
        slot = expressions.read(column, "level")
        return Factor(name, slot, column.kind or "text", None, column.declared_levels)
    return NumericVariable(name, [expressions.read(column, "number")], [name])


def compile_variable(
    node: Node, name: str, expressions: Expressions, indicators: Container[str] = ()
) -> Variable:
    expressions.slots.text = name
    if node.function in _BASES:
        return compile_basis(node, name, expressions)
    if node.function in _FACTORS:
        return _factor(node, name, expressions)
    if node.is_constant and node.kind != "string":
        raise node.error("a constant is not a term")
    if column := expressions.column(node):
        return column_variable(column, name, expressions, indicators)
    value = expressions.value(node)
    if value.kind == "boolean":
        return Factor(name, value.slot, "boolean")
    return NumericVariable(name, [value.slot], [name])


def _factor(node: Node, name: str, expressions: Expressions) -> Variable:
    options: dict[str, Node] = {}
    while node.function in _FACTORS:
        if not node.children:
            raise node.error(f"{node.value}() needs a column")
        inner = call_options(node, node.children[1:], [_FACTORS[node.function]], ["ref", "levels"])
        options = inner | options
        node = node.children[0].bare
    if node.function == "cut":
        keywords = [
            node._replace(kind="keyword", value=key, children=(x,)) for key, x in options.items()
        ]
        return compile_basis(node._replace(children=(*node.children, *keywords)), name, expressions)
    if column := expressions.column(node):
        column = expressions.scope.declare_category(column)
        slot, kind = expressions.read(column, "level"), column.kind or "text"
    else:
        slot, kind = expressions.value(node)

    def labels(option: Node) -> tuple[str, ...]:
        return tuple(constants.level_label(x, kind, option) for x in constants.scalars(option))

    declared = column.declared_levels if column else ()
    if "levels" in options:
        declared = labels(options["levels"])
        expressions.slots.count_constants(len(declared))
    baseline = None
    if (reference := options.get("ref")) is not None:
        if reference.function == "Treatment":
            reference = call_options(reference, reference.children, ["ref"], []).get("ref")
        if reference is not None:
            if reference.kind == "name" or len(chosen := labels(reference)) != 1:
                raise reference.error(
                    'factors have treatment coding. Choose the baseline as in C(g, ref="b").'
                )
            baseline = chosen[0]
    return Factor(name, slot, kind, baseline, declared)


def compile_basis(node: Node, name: str, expressions: Expressions) -> Expandable:
    signature = _BASES[node.function]
    inputs = []
    for child in node.children:
        if child.kind == "keyword" or child.is_constant:
            break
        inputs.append(expressions.value(child))
    if not inputs or (len(inputs) > 1 and not signature.several_inputs):
        raise node.error(f"{node.value}() takes a column first, and then options")
    given = call_options(
        node, node.children[len(inputs) :], signature.positional, signature.options
    )
    options = {option: constants.constant(value) for option, value in given.items()}
    for option in given.keys() & {"knots", "bounds", "centers", "breaks"}:
        place = given[option]
        expressions.slots.count_constants(len(constants.scalars(place)))
        is_count = option == "breaks" and not isinstance(options[option], list)
        if len(inputs) == 1 and inputs[0].kind == "date" and not is_count:
            options[option] = [
                constants.days(x, place) if isinstance(x, str) else x
                for x in constants.scalars(place)
            ]
    if signature.make is Cut and inputs[0].kind == "date":
        options["kind"] = "date"
    try:
        made = signature.make(**options)
    except FormulaError as error:
        raise node.error(str(error)) from None
    return Expandable(name, made, tuple(value.slot for value in inputs))


def call_options(
    call: Node, arguments: Sequence[Node], positional: Sequence[str], others: Sequence[str]
) -> dict[str, Node]:
    allowed = list(dict.fromkeys([*positional, *others]))
    options: dict[str, Node] = {}
    for index, argument in enumerate(arguments):
        if argument.kind == "keyword":
            option, value = _SYNONYMS.get(argument.value, argument.value), argument.children[0]
        else:
            option, value = positional[index] if index < len(positional) else "", argument
        if option not in allowed:
            raise argument.error(f"the options of {call.value}() are {'=, '.join(allowed)}=")
        if option in options:
            raise argument.error(f"{option} is given twice")
        options[option] = value
    return options
