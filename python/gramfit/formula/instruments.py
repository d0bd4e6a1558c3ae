"""The part of a formula that names instruments, as in `y ~ x | d ~ z1 + z2`."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace

from ..formatting import plural
from ..plan import Plan, Term
from .algebra import Expansion
from .parser import Formula
from .syntax import Node


def expand_instrumented(parts: Formula, expand: Callable[[Node], Expansion]) -> list[Expansion]:
    """The endogenous terms and the instruments, or nothing if the formula has none."""
    expansions = []
    for side in filter(None, (parts.endogenous, parts.instruments)):
        for node in (node for node in side.walk() if node.kind == "dot"):
            raise node.error("'.' cannot stand for endogenous terms or instruments. Name them.")
        expansions.append(expansion := expand(side))
        if expansion.offsets or not expansion.intercept:
            raise side.error("an offset or - 1 belongs before the first |")
        if not expansion.terms:
            raise side.error("this needs a term, as in 'y ~ x | d ~ z'")
    return expansions


def with_instruments(
    plan: Plan, endogenous: Sequence[Term], instruments: Sequence[Term], place: Node
) -> Plan:
    """The plan with endogenous terms after its own. `place` is what an error points to."""
    exogenous = {frozenset(term.written) for term in plan.terms}
    excluded = {
        frozenset(term.written): term
        for term in instruments
        if frozenset(term.written) not in exogenous
    }
    for term in endogenous:
        if frozenset(term.written) in exogenous or frozenset(term.written) in excluded:
            role = (
                "before the first |"
                if frozenset(term.written) in exogenous
                else "among the instruments"
            )
            raise place.error(f"{term.name} is endogenous, so it cannot also be {role}")
    # How many columns a factor has is known only from the rows.
    needed = sum(len(term.columns) for term in endogenous if not term.factors)
    offered = sum(len(term.columns) for term in excluded.values())
    if not any(term.factors for term in excluded.values()) and offered < max(needed, 1):
        raise place.error(
            f"too few instruments: {offered} for {plural(max(needed, 1), 'endogenous column')}, "
            "not counting terms that are also before the first |"
        )
    return replace(
        plan,
        terms=(*plan.terms, *(replace(term, is_endogenous=True) for term in endogenous)),
        instruments=tuple(replace(term, is_endogenous=False) for term in excluded.values()),
    )
