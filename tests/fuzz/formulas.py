"""Fuzzes formulas, conditions, hypotheses and the steps that they compile to.

    python tests/fuzz/formulas.py --seconds 600

Anything but a result, a DataError or a FormulaError is a finding. Each case follows from its
number alone, so `--first N --cases 1` repeats one. `--verbose` shows the number before a crash.
"""

import argparse
import contextlib
import dataclasses
import faulthandler
import itertools
import random
import time

import numpy as np

import gramfit as gf
from gramfit import execution
from gramfit.data import open_data
from gramfit.data.options import TextOptions
from gramfit.formula import PlanBuilder, PlanOptions, formula_plan

EXTREMES = [0.0, -0.0, 1.0, -1.0, 0.5, 3.0, 20.0, 5e-324, 1e-300, 1e18, 1e308, -1e308, np.inf]
NUMBERS = ["0", "1", "2", "3", "7", "0.5", "-1", "1e-320", "1e308", "1e999", "9" * 25, "pi", "Inf"]
TEXTS = ["'a'", "'2'", "''", "'2024-01-09'", "'ricker'", "'²'", "TRUE", "F", "Treatment('b')"]
COLUMNS = ["x", "x", "z", "k", "holes", "wild", "t", "flag", "`a b`", "X"]
FUNCTIONS = [
    "log",
    "exp",
    "sqrt",
    "abs",
    "sign",
    "round",
    "floor",
    "tanh",
    "logit",
    "is.na",
    "-",
    "!",
]
OPERATORS = ["+", "-", "*", "/", "^", "%%", "%/%", "<", ">=", "==", "!=", "&", "|"]
TERM_OPTIONS = {
    "poly": ["raw", "alpha", "norm2"],
    "scale": ["center", "scale"],
    "gauss": ["centers", "width", "bounds"],
    "sigmoid": ["centers", "width", "bounds"],
    "wavelet": ["kind", "bounds"],
    "fourier": ["period", "bounds"],
    "bs": ["knots", "degree", "bounds", "intercept"],
    "ns": ["knots", "bounds", "intercept"],
    "C": ["ref", "levels"],
    "i": ["ref"],
}
NOISE = [*"()[],:~=.`'\"\\%^-+*/ \n\0é\ud800", "%in%", " not in ", "offset(", "cbind(", "c(", "1"]
REFUSALS = (gf.DataError, gf.FormulaError)


def make_table(rng):
    rows = rng.choice([1, 7, 40, 40, 40, 530])
    draw = np.random.default_rng(rng.getrandbits(32))
    return {
        "y": draw.normal(size=rows),
        "x": draw.uniform(0.1, 3, rows),
        "z": draw.normal(size=rows).astype(np.float32),
        "k": draw.integers(0, 4, rows),
        "holes": np.where(draw.random(rows) < 0.3, np.nan, draw.normal(size=rows)),
        "wild": draw.choice(rng.sample(EXTREMES, 3), rows),
        "t": np.datetime64("2024-01-01") + draw.integers(0, 30, rows).astype("m8[D]"),
        "flag": draw.random(rows) < 0.5,
        "a b": draw.normal(1.7e9, 1, rows),
        "g": draw.choice(list("abc"), rows),
    }


def constant(rng):
    a, b, c = rng.choices(NUMBERS, k=3)
    lists = [f"c({a}, {b})", f"[{a}, {b}, {c}]", f"{a}:{b}", f"seq({a}, {b}, {c})", "c()"]
    return rng.choice([a, a, f"{a}^{b}", f"c(c({a}, {b}), {c})", rng.choice(TEXTS), *lists])


def expression(rng, depth):
    if depth <= 0:
        return rng.choice(COLUMNS if rng.random() < 0.8 else NUMBERS)
    a, b, c = (expression(rng, depth - rng.randint(1, 3)) for _ in range(3))
    return rng.choice(
        [
            f"{rng.choice(FUNCTIONS)}({a})",
            f"{a} {rng.choice(OPERATORS)} {b}",
            f"({a} {rng.choice(OPERATORS)} {b})",
            f"{rng.choice(['pmin', 'pmax', 'log', 'round'])}({a}, {b})",
            f"ifelse({a}, {b}, {c})",
            f"({rng.choice([a, 'g'])} {rng.choice(['%in%', '=='])} {constant(rng)})",
        ]
    )


def terms(rng, depth):
    if depth > 0:
        a, b = (terms(rng, depth - rng.randint(1, 2)) for _ in range(2))
        return rng.choice([f"{a} {rng.choice('+++-:*/')} {b}"] * 4 + [f"({a} + {b})^2"])
    function, options = rng.choice(list(TERM_OPTIONS.items()))
    arguments = [expression(rng, rng.randint(-2, 1)) for _ in range(rng.choice([1, 1, 1, 2]))]
    arguments += rng.choice([[], ["2"], ["4"], ["4"]])
    arguments += [f"{name}={constant(rng)}" for name in options if rng.random() < 0.15]
    call = f"{function}({', '.join(arguments)})"
    plain = rng.choice([*COLUMNS, "g", "g", "0", "offset(z)"])
    return rng.choice([call, plain, f"I({expression(rng, rng.randint(0, 3))})"])


def mutate(rng, text):
    while rng.random() < 0.2:
        start = rng.randrange(len(text) + 1)
        piece = rng.choice([rng.choice(NOISE), "", text[start : start + 6] * rng.choice([2, 120])])
        text = text[:start] + piece + text[start + rng.randrange(3) :]
    return text


def damage(rng, step):
    parameters = list(step.parameters)
    for _ in range(rng.randint(0, 2)):
        place = rng.randrange(len(parameters) + 1)
        parameters[place : place + rng.randint(0, 1)] = rng.sample(EXTREMES, rng.randint(0, 1))
    return dataclasses.replace(
        step,
        parameters=tuple(parameters),
        width=step.width + rng.choice([0, 0, 0, -1, 1, 2]),
        arguments=rng.choice([step.arguments] * 4 + [(), step.arguments * 2]),
    )


def run_damaged(rng, formula, table):
    data, run = open_data(table, TextOptions()), execution.Run(threads=1)
    plan = formula_plan(PlanBuilder(data.columns(), PlanOptions(), data, run, True), formula)
    steps = [damage(rng, step) if rng.random() < 0.5 else step for step in plan.steps]
    execution.execute(execution.SumRows(dataclasses.replace(plan, steps=tuple(steps))), data, run)


def run_case(number):
    """Whether the case got as far as a model."""
    rng = random.Random(number)
    table = make_table(rng)
    response = rng.choice(["y"] * 5 + [expression(rng, 1)])
    effects = rng.choice([""] * 6 + [" | g", " | k^flag + t"])
    instruments = f" | {terms(rng, 0)} ~ {terms(rng, 1)}" if rng.random() < 0.2 else ""
    formula = mutate(rng, f"{response} ~ {terms(rng, rng.randint(0, 2))}{effects}{instruments}")
    where = mutate(rng, f"{expression(rng, 2)} > 0") if rng.random() < 0.2 else None
    try:
        model = gf.lm(formula, table, where=where, threads=1)
        if not isinstance(model, gf.Model):
            return True
        a, b = rng.choices(model.names or ["x"], k=2)
        hypothesis = mutate(rng, f"{a} {rng.choice('+-*/=,')} {b} = {constant(rng)}")
        for use in (
            lambda: model.predict(make_table(rng), unseen="nan"),
            lambda: model.test(hypothesis),
            lambda: (model.iv_tests, model.first_stage),
            lambda: model.refit(mutate(rng, rng.choice([formula, ". ~ . - x", "~ 1"]))),
            lambda: run_damaged(rng, formula, table),
        ):
            with contextlib.suppress(*REFUSALS):
                use()
    except REFUSALS:
        return False
    except Exception as error:
        error.add_note(f"case {number}: {formula!r}, where={where!r}")
        raise
    return True


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seconds", type=float, default=60)
    parser.add_argument("--first", type=int, default=0)
    parser.add_argument("--cases", type=int)
    parser.add_argument("--verbose", action="store_true")
    options = parser.parse_args()
    deadline, fitted = time.monotonic() + options.seconds, []
    for number in itertools.islice(itertools.count(options.first), options.cases):
        if time.monotonic() > deadline:
            break
        if options.verbose:
            print(number, flush=True)
        faulthandler.dump_traceback_later(120, exit=True)  # a hang is a finding too
        fitted.append(run_case(number))
    print(f"{len(fitted):,} cases, of which {sum(fitted):,} gave a model; no findings")


if __name__ == "__main__":
    main()
