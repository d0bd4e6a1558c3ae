"""The loss when the true function and the noise are known."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from ... import _core
from ...arguments.columns import open_table, responses_for
from ...arguments.new_rows import open_later
from ...errors import DataError
from ...estimators.ridge.problem import Problem, problem_of
from ...estimators.ridge.spectrum import Spectrum
from ...estimators.sample import Sample
from ...formula.specification import Specification
from ...inference.bias_variance import parts
from ...inference.bias_variance.parts import Parts
from ...options import Given, text_of
from ...plan import Floats
from ..summing import open_rows, summed

_TEST_DRAWS = 100


@dataclass(frozen=True)
class Truth:
    """`values` is a function of the rows, an array, or True if the response is free of noise."""

    values: Any
    sigma: float
    test: Any
    repeats: int | None
    seed: int

    def at(self, rows: Any) -> Any:
        values = self.values(rows) if callable(self.values) else self.values
        # A series worked out from a column still has that column's name.
        return np.asarray(values) if hasattr(values, "name") else values


@dataclass(frozen=True)
class KnownCase:
    """One formula or basis. `inputs` are rows, or a function that draws some."""

    formula: str | None
    inputs: Any
    truth: Truth
    options: Given

    def split(self, alphas: Floats | None) -> tuple[Floats, Parts, Sample]:
        """The penalties, the parts at each, and the sums of the first training rows."""
        truth = self.truth
        # Each candidate meets the same draws, so their differences are not the draws'.
        generator = np.random.default_rng(truth.seed)
        training = self._first_sample(self._draw(generator))
        spec = training.spec
        if len(spec.responses) > 1:
            raise DataError("bias_variance takes one response")
        tested = self._test_sums(spec, generator) or training.sums
        levels = training.sums.copy()
        levels.merge(tested)
        problem = problem_of(Sample(spec, levels), spec.plan, self.options)
        spectrum = problem.spectrum_of(_recoded(training.sums, problem))
        test = problem.root_of(_recoded(tested, problem))
        if alphas is None:
            alphas = spectrum.grid(0, truth.sigma * truth.sigma)
        if truth.repeats is None:
            test = spectrum.root if tested is training.sums else test
            return alphas, parts.exact(spectrum, test, alphas, truth.sigma), training
        samples = self._samples(spec, problem, generator)
        return alphas, parts.simulated(samples, test, alphas), training

    def _draw(self, generator: np.random.Generator) -> Any:
        return self.inputs(generator) if callable(self.inputs) else self.inputs

    def _first_sample(self, rows: Any) -> Sample:
        options = {name: value for name, value in self.options.items() if name != "seed"}
        if self.formula is None:
            return summed(*open_rows(rows, self.truth.at(rows), options), options)
        if self.truth.values is not True:
            extra = {_response_name(self.formula): self.truth.at(rows)}
            rows = open_table(rows, extra, text_of(options))
        return summed(*open_rows(self.formula, rows, options), options)

    def _sums(self, spec: Specification, rows: Any, y: Any) -> _core.Sums:
        extra = {} if y is True else responses_for(y, spec.responses)
        return summed(spec, open_later(spec, rows, extra, spec.text), self.options).sums

    def _test_sums(self, spec: Specification, generator: np.random.Generator) -> _core.Sums | None:
        """None if the fits are judged at the training rows."""
        truth = self.truth
        if truth.test is not None:
            return self._sums(spec, truth.test, truth.at(truth.test))
        if not callable(self.inputs):
            return None
        sums = _core.Sums(spec.plan.native)
        for _ in range(_TEST_DRAWS):
            rows = self.inputs(generator)
            sums.merge(self._sums(spec, rows, truth.at(rows)))
        return sums

    def _samples(
        self, spec: Specification, problem: Problem, generator: np.random.Generator
    ) -> Iterator[Spectrum]:
        for _ in range(self.truth.repeats or 0):
            rows = self._draw(generator)
            values = np.asarray(self.truth.at(rows), dtype=float)
            noisy = values + generator.normal(0, self.truth.sigma, values.shape)
            yield problem.spectrum_of(_recoded(self._sums(spec, rows, noisy), problem))


def _response_name(formula: str) -> str:
    name = formula.partition("~")[0].strip()
    if not name.isidentifier():
        raise DataError(
            f"truth= fills the formula's left side, which must be a plain name, not {name!r}"
        )
    return name


def _recoded(sums: _core.Sums, problem: Problem) -> _core.Sums:
    """The same sums under the level codes of `problem`."""
    plan = problem.plan
    if not plan.factors:
        return sums
    levels = [problem.sums.levels(factor) for factor in range(len(plan.factors))]
    arrays = _core.Sums(plan.native).to_arrays()
    arrays["levels"] = levels
    recoded = _core.Sums.from_arrays(plan.native, arrays)
    recoded.merge(sums)
    for index, factor in enumerate(plan.factors):
        for level in recoded.levels(index)[len(levels[index]) :]:
            raise DataError(
                f"a draw has the level {level!r} of {factor.name!r}, which the test rows lack. "
                "Give test= rows that hold every level."
            )
    return recoded
