"""R as a second opinion on the exact answers. It shows that they follow R's conventions."""

import json
import re
import subprocess
from collections import Counter
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

import numpy as np

from differential.cases import is_missing
from differential.comparison import agrees
from differential.covariances import covariance_of
from differential.design import is_factor, label
from differential.formulas import column_of
from differential.rational import floats

_SLACK = 1000  # R may have three digits fewer than gramfit promises
_R_CONDITION = 1e4  # past this, R's covariances, which square it, lose more than that


def simplified(case):
    """The case as R fits it: in one piece, with no rows repeated."""
    return replace(case, order=np.arange(len(case.repeats)), grouped=False)


def _encoded(case):
    factors = [column_of(v) for v in case.formula.variables if is_factor(v, case.table)]

    def listed(name, values):
        pairs = zip(values.tolist(), is_missing(values), strict=True)
        return [None if gap else label(v) if name in factors else v for v, gap in pairs]

    def levels(values):
        return [label(value) for value in sorted(set(values[~is_missing(values)].tolist()))]

    return json.dumps(
        {
            "formula": re.sub(r"C\((.)\)", r"\1", str(case.formula)),
            "table": {name: listed(name, values) for name, values in case.table.items()},
            "new_rows": {name: listed(name, values) for name, values in case.new_rows.items()},
            "levels": {name: levels(case.table[name]) for name in factors},
            "frequency": case.weight_kind == "frequency",
            "robust": case.robust,
        }
    )


def _agrees(name, theirs, figure):
    if name == "names":
        ours = [re.sub(r"C\((.)\)|\[(?:T\.)?|\]", r"\1", each) for each in figure.value]
        return ours == [each.replace("(Intercept)", "Intercept") for each in theirs]
    theirs = np.array(theirs, dtype=float)
    if name.endswith((" df", " ss")):
        theirs = np.nan_to_num(theirs)  # anova leaves out a term that adds nothing
    error = 0 if figure.error is None else _SLACK * figure.error
    return theirs.size == np.size(figure.value) and agrees(
        theirs.reshape(np.shape(figure.value)), figure._replace(error=error)
    )


def _excuse(fit, kind, is_type_2):
    """Why float64 cannot be expected to find this fit's figures, if there is a reason."""
    if not fit.sse:
        return "an exact fit"
    squares = fit.sse + (fit.moments.transpose() * fit.beta)[0, 0]
    if max(fit.conditions[0], float(squares / fit.sse) ** 0.5) > _R_CONDITION:
        return "[X y] is ill-conditioned before centring"
    if is_type_2 and np.linalg.cond(floats(fit.gram)) > _R_CONDITION**2:
        return "car's type 2, which does not scale the columns"
    if kind == "classical":
        return None
    covariance = covariance_of(fit, kind)
    if covariance.unknown.ncols():
        return "a leverage of 1"
    if covariance.matrix is None:
        return "one cluster"
    ratios = np.abs(np.linalg.eigvals(floats(fit.gram * covariance.matrix)))
    if ratios.min() * _R_CONDITION**2 <= ratios.max():
        return "a singular or ill-conditioned robust covariance"
    return None


def compare(runs):
    """Given pairs of a case and its outcome: a tally, and by seed the unexcused differences."""
    lines = subprocess.run(
        ["Rscript", Path(__file__).with_suffix(".R")],
        input="\n".join(_encoded(case) for case, _ in runs) + "\n",
        stdout=subprocess.PIPE,
        text=True,
        check=True,
    ).stdout.splitlines()
    tally, failures = Counter(), {}
    for (case, outcome), line in zip(runs, lines, strict=True):
        answer, notes = json.loads(line), set()
        if "error" in answer:
            tally[f"R refuses: {answer['error'][0]}"] += 1
            continue
        excuse_for = cache(partial(_excuse, outcome.fit))
        for kind, expected in outcome.expected.items():
            for name, theirs in (answer[kind] or {}).items():
                if theirs is None or name not in expected:
                    continue
                if _agrees(name, theirs, expected[name]):
                    notes.add(f"agrees on {kind if kind == 'classical' else 'robust'} {name}")
                elif name != "names" and (excuse := excuse_for(kind, "type 2" in name)):
                    notes.add(f"R differs: {excuse}")
                else:
                    notes.add("R differs: for no known reason")
                    failures.setdefault(case.seed, []).append(
                        f"R, {kind}: {name}\n  R     {theirs}\n  exact {expected[name].value}"
                    )
        is_same = not any(note.startswith("R differs") for note in notes)
        tally.update(notes | ({"R agrees on every figure that it gives"} if is_same else set()))
    return tally, failures
