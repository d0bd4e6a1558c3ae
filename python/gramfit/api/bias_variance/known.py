"""The loss when the true function and the noise are known."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from ... import _core
from ..._core import penalized
from ...arguments.columns import open_table, responses_for
from ...arguments.new_rows import open_later
from ...errors import DataError
from ...estimators.penalized.path import path_estimator
from ...estimators.sample import Sample
from ...formula.coding import Coding
from ...formula.specification import Specification
from ...options import Options, text_of
from ...plan import Floats
from ..summing import prepare_study, summed

_TEST_DRAWS = 100


@dataclass(frozen=True)
class Truth:
    """`values` is a function of the rows, an array, or True if the response is free of noise.

    `repeats` is 0 for the exact split. With `draws_noise` the repeats add noise to the sums of the
    first rows, and do not read them again.
    """

    values: Any
    sigma: float
    test: Any
    repeats: int
    seed: int
    draws_noise: bool

    def at(self, rows: Any) -> Any:
        """The true values at some rows."""
        values = self.values(rows) if callable(self.values) else self.values
        # A series worked out from a column still has that column's name.
        return np.asarray(values) if hasattr(values, "name") else values


@dataclass(frozen=True)
class KnownCase:
    """One formula or basis. `inputs` are rows, or a function that draws some."""

    formula: str | None
    inputs: Any
    truth: Truth
    options: Options

    def split(self) -> tuple[Sample, tuple[Floats, ...]]:
        """The first training rows, and the penalties with the parts of the loss at each."""
        truth = self.truth
        # Each candidate meets the same draws, so their differences are not the draws'.
        generator = np.random.default_rng(truth.seed)
        training = self._first_sample(self._draw(generator))
        spec = training.spec
        if len(spec.responses) > 1:
            raise DataError("bias_variance takes one response")
        test = self._test_sums(spec, generator)
        levels = training.sums.copy()
        levels.merge(test or training.sums)

        def noisy_sums() -> _core.Sums:
            rows = self._draw(generator)
            values = np.asarray(truth.at(rows), dtype=float)
            return self._sums(spec, rows, values + generator.normal(0, truth.sigma, values.shape))

        layout, solver = Coding(spec.plan, levels).layout, path_estimator(self.options).native
        draw: Any = partial(generator.normal, 0, truth.sigma) if truth.draws_noise else noisy_sums
        return training, penalized.split_known(
            levels,
            layout,
            solver,
            training.sums,
            test,
            truth.sigma,
            truth.repeats,
            draw,
            truth.draws_noise,
        )

    def _draw(self, generator: np.random.Generator) -> Any:
        return self.inputs(generator) if callable(self.inputs) else self.inputs

    def _first_sample(self, rows: Any) -> Sample:
        options = {name: value for name, value in self.options.items() if name != "seed"}
        if self.formula is None:
            return summed(*prepare_study(rows, self.truth.at(rows), options), options)
        if self.truth.values is not True:
            extra = {_response_name(self.formula): self.truth.at(rows)}
            rows = open_table(rows, extra, text_of(options))
        return summed(*prepare_study(self.formula, rows, options), options)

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


def _response_name(formula: str) -> str:
    name = formula.partition("~")[0].strip()
    if not name.isidentifier():
        raise DataError(
            f"truth= fills the formula's left side, which must be a plain name, not {name!r}"
        )
    return name
