"""The bases of cpp/design/operations as SQL, a column at a time."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import reduce
from itertools import pairwise
from operator import add, mul

import numpy as np
from numpy.polynomial import chebyshev, polynomial

from ... import _core
from ...plan import Floats, Input, Plan, Step
from .expression import Operand, Sql, call, case, sql
from .operations import exp

_TAIL = 345


def _orthogonal_polynomial(step: Step, x: Sql) -> Iterator[Sql]:
    """As products over their roots. The recurrence would grow exponentially when written out."""
    first, centers, ratios = np.split(step.parameters, [1, 1 + step.width])
    jacobi = np.diag(centers - centers[0]) + np.diag(ratios[:-1], -1)
    for degree in range(1, step.width + 1):
        roots = np.linalg.eigvalsh(jacobi[:degree, :degree])
        factors = (
            (x - centers[0] - root) / ratio for root, ratio in zip(roots, ratios, strict=False)
        )
        yield reduce(mul, factors, sql(first[0]))


def _gauss(step: Step, *inputs: Sql) -> Iterator[Sql]:
    widths, *centers = np.reshape(step.parameters, (-1, len(inputs)))
    for center in centers:
        distances = zip(inputs, center, widths, strict=True)
        squares = [call("POWER", (x - middle) / width, 2) for x, middle, width in distances]
        yield exp(reduce(add, squares) * -0.5, -_TAIL)


def _sigmoid(step: Step, x: Sql) -> Iterator[Sql]:
    width, *centers = step.parameters
    for center in centers:
        distance = (x - center) / width
        yield case([(f"{distance} < {-_TAIL}", 0)], sql(1) / (exp(-distance) + 1))


def _fourier(step: Step, x: Sql) -> Iterator[Sql]:
    origin, period = step.parameters
    phase = x - origin - call("FLOOR", (x - origin) / period) * period
    for multiple in range(1, step.width // 2 + 1):
        for function in ("SIN", "COS"):
            yield call(function, phase * (2 * math.pi * multiple / period))


def _wavelet(step: Step, x: Sql) -> Iterator[Sql]:
    low, high = step.parameters
    for column in range(1, step.width + 1):
        count = 1 << (column.bit_length() - 1)
        place = column - count
        position = (x - low) / (high - low) * (2 * count) - (2 * place + 1)
        if step.operation == "ricker":
            square = call("POWER", position, 2)
            yield (sql(1) - square) * exp(square * -0.5, -_TAIL)
        else:
            inside, outside = ("<=", ">") if place + 1 == count else ("<", ">=")
            halves = [("< -1", 0), ("< 0", 1), (f"{inside} 1", -1), (f"{outside} 1", 0)]
            yield case((f"{position} {test}", value) for test, value in halves)


def _spline(step: Step, x: Sql) -> Iterator[Sql]:
    """Each piece is the polynomial through some of the core's own values."""
    knots = np.unique(step.parameters[1:]).tolist()
    degrees = [int(step.parameters[0])] * (len(knots) - 1)
    if step.operation == "natural_spline":
        length = knots[-1] - knots[0]
        knots, degrees = [knots[0] - length, *knots, knots[-1] + length], [1, *degrees, 1]
    pieces = [
        _piece(step, x, *ends, degree)
        for ends, degree in zip(pairwise(knots), degrees, strict=True)
    ]
    for values in zip(*pieces, strict=True):
        # Of neighbouring pieces that are 0, the last one's test serves for all.
        ends = zip(knots[1:-1], values, values[1:], strict=False)
        branches = [(f"{x} < {sql(end)}", own) for end, own, after in ends if own != after]
        yield case([*branches, (f"({x}) IS NOT NULL", values[-1])])


def _piece(step: Step, x: Sql, low: float, high: float, degree: int) -> list[Operand]:
    middle, radius = (low + high) / 2, (high - low) / 2
    points = middle + radius * chebyshev.chebpts1(degree + 1)
    powers = polynomial.polyvander((points - middle) / radius, degree)
    position = (x - middle) / radius
    return [
        reduce(lambda rest, value: rest * position + value, own[-2::-1], sql(own[-1]))
        if own.any()
        else 0
        for own in np.linalg.solve(powers, _values(step, points)).T
    ]


def _values(step: Step, points: Floats) -> Floats:
    columns = tuple(range(1, 1 + step.width))
    plan = Plan((Input("x"),), columns, steps=(replace(step, arguments=(0,)),))
    values = np.empty((len(points), step.width))
    _core.evaluate(plan.native, [_core.array_source([points])], 1, None, ["dense"], values)
    return values


BASES: dict[str, Callable[..., Iterator[Sql]]] = {
    "orthogonal_polynomial": _orthogonal_polynomial,
    "gauss": _gauss,
    "sigmoid": _sigmoid,
    "fourier": _fourier,
    **dict.fromkeys(("haar", "ricker"), _wavelet),
    **dict.fromkeys(("b_spline", "natural_spline"), _spline),
}
