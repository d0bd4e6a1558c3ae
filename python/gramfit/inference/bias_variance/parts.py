"""Three ways to split the loss at each of some penalties. All work on sums, never on rows.

Each part is a mean over rows. With precision weights it is on the scale of a row of weight 1.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from ...estimators.ridge.problem import Problem
from ...estimators.ridge.root import Root, squared_lengths
from ...estimators.ridge.spectrum import Spectrum
from ...plan import Floats


class Parts(NamedTuple):
    """`rest` is bias² if the truth is known, and otherwise bias² and noise together."""

    df: Floats
    variance: Floats
    rest: Floats


class _Spread:
    """The running mean of some fits, and their summed squared distance from it."""

    def __init__(self) -> None:
        self.count = 0
        self.mean = self.squares = np.zeros(1)

    def add(self, fits: Floats) -> None:
        self.count += 1
        step = fits - self.mean
        self.mean = self.mean + step / self.count
        if self.count > 1:
            self.squares = self.squares + squared_lengths(step) * (1 - 1 / self.count)


def exact(truth: Spectrum, test: Root, alphas: Floats, sigma: float) -> Parts:
    """The fit is linear in y, so its mean is the fit to the noise-free values."""
    bias2 = truth.sse(alphas, 0) if test is truth.root else test.sse(truth.coef(alphas, 0), 0)
    variance = sigma * sigma * truth.unit_variance(alphas, test)
    return Parts(truth.df(alphas), variance / test.n, bias2 / test.n)


def simulated(samples: Iterable[Spectrum], test: Root, alphas: Floats) -> Parts:
    """Bias² and variance add up to the fits' mean squared distance from the truth."""
    spread, df = _Spread(), np.zeros(len(alphas))
    for sample in samples:
        spread.add(test.fits(sample.coef(alphas, 0)))
        df += sample.df(alphas)
    distance = squared_lengths(test.observed(0) - spread.mean) + spread.squares / spread.count
    # The mean of a few fits misses the truth partly by chance, which is variance and not bias.
    variance = np.minimum(spread.squares / (spread.count - 1), distance)
    return Parts(df / spread.count, variance / test.n, (distance - variance) / test.n)


def resampled(problem: Problem, alphas: Floats, response: int) -> Parts:
    """Leaves out a fold at a time: its errors give the loss, and the jackknife the variance.

    Leaving rows out moves the fits by no more than those rows' errors, so the variance stays below
    the loss, unless standardising changes the penalty from fold to fold.
    """
    whole = problem.root
    spread, loss = _Spread(), np.zeros(len(alphas))
    for fit, held_out in problem.folds():
        coef = fit.coef(alphas, response)
        spread.add(whole.fits(coef))
        loss += held_out.sse(coef, response)
    variance = np.minimum(spread.squares * (1 - 1 / spread.count), loss)
    return Parts(problem.spectrum.df(alphas), variance / whole.n, (loss - variance) / whole.n)
