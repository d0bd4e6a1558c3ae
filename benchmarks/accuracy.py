"""Prints the fewest correct digits among the coefficients of each NIST least-squares problem."""

import argparse
import re
import warnings
from fractions import Fraction
from math import isfinite, log10
from pathlib import Path

import numpy as np
import statsmodels.api as sm
from sklearn.linear_model import LinearRegression

import gramfit as gf

from . import tables

CERTIFIED_DIGITS = 15


def answers(X, y, count, intercept):
    """With one predictor the model is a polynomial, whose powers the peers get as columns."""
    degree = count - intercept if X.shape[1] == 1 else 1
    columns = X ** np.arange(1, degree + 1) if degree > 1 else X
    design = sm.add_constant(columns) if intercept else columns
    basis = gf.basis.Polynomial(degree) if degree > 1 else None
    estimator = LinearRegression(fit_intercept=intercept).fit(columns, y)
    return {
        "gramfit": gf.fit(X, y, basis=basis, intercept=intercept).coef,
        "gramfit, the peers' columns": gf.fit(columns, y, intercept=intercept).coef,
        "NumPy lstsq": np.linalg.lstsq(design, y)[0],
        "statsmodels": sm.OLS(y, design).fit().params,
        "scikit-learn": np.append(estimator.intercept_, estimator.coef_)[-count:],
    }


def digits(value, certified):
    if not isfinite(value):
        return 0
    error = abs(Fraction(value) / Fraction(certified) - 1)
    return min(max(0, -log10(error)), CERTIFIED_DIGITS) if error else CERTIFIED_DIGITS


def scores(path):
    certified = dict(re.findall(r"^ +(B\d+) +(\S+) +\S+ *$", path.read_text(), re.MULTILINE))
    rows = np.loadtxt(path, skiprows=60)
    found = answers(rows[:, 1:], rows[:, 0], len(certified), "B0" in certified)
    return {name: min(map(digits, coef, certified.values())) for name, coef in found.items()}


def main():
    parser = argparse.ArgumentParser("python -m benchmarks.accuracy", description=__doc__)
    parser.add_argument("folder", type=Path, help="of NIST's linear regression files, *.dat")
    paths = sorted(parser.parse_args().folder.glob("*.dat"))
    if not paths:
        parser.error("that folder has no .dat files")
    with warnings.catch_warnings(action="ignore"):  # the problems are ill-conditioned on purpose
        results = {path.stem: scores(path) for path in paths}
    rows = [[name, *(f"{one:.1f}" for one in row.values())] for name, row in results.items()]
    print(tables.markdown(["Problem", *results[paths[0].stem]], rows))


if __name__ == "__main__":
    main()
