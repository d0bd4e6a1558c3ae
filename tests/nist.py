"""Reads NIST's Statistical Reference Datasets for linear least squares."""

from fractions import Fraction
from typing import NamedTuple

import numpy as np

DEGREES = {"Norris": 1, "Pontius": 2, "NoInt1": 1, "NoInt2": 1, "Filip": 10, "Longley": None}
DEGREES |= {f"Wampler{number}": 5 for number in range(1, 6)}


class Problem(NamedTuple):
    x: np.ndarray
    X: np.ndarray
    y: np.ndarray
    intercept: bool
    coef: np.ndarray
    se: np.ndarray
    sigma: float
    r2: float


def read_problem(folder, name):
    """`X` holds the powers of `x`, each correctly rounded to float64."""
    lines = (folder / f"{name}.dat").read_text().splitlines()
    head = [line.split() for line in lines[29:60] if line.strip()]
    estimates = np.array([row[1:] for row in head if row[0][0] == "B"], dtype=float)
    sigma = next(float(row[2]) for row in head if row[:2] == ["Standard", "Deviation"] and row[2:])
    r2 = next(float(row[1]) for row in head if row[0] == "R-Squared")
    data = np.loadtxt(lines[60:])
    y, x = data[:, 0], data[:, 1:]
    degree = DEGREES[name]
    powers = range(1, (degree or 0) + 1)
    X = np.array([[float(Fraction(v) ** k) for k in powers] for v in x[:, 0]]) if degree else x
    return Problem(x[:, 0], X, y, not name.startswith("NoInt"), *estimates.T, sigma, r2)


def correct_digits(values, certified):
    """The fewest among the values, by absolute error where the certified value is 0."""
    error = np.abs(np.subtract(values, certified)) / np.where(certified, np.abs(certified), 1)
    return float(-np.log10(np.maximum(np.max(np.nan_to_num(error, nan=1)), 1e-15)))
