"""The expected loss at each penalty or size, split into bias², variance and noise."""

from __future__ import annotations

from typing import Any

import numpy as np

from ..plan import Floats
from ..table import read_only


class Losses:
    """The attributes of `BiasVariance`.

    `rest` is bias² if the truth is known, and for "resampled" it is bias² and noise together.
    """

    def __init__(
        self,
        method: str,
        axis: str,
        values: Any,
        df: Floats,
        variance: Floats,
        rest: Floats,
        sigma: float | None,
    ) -> None:
        noise = np.full(len(df), np.nan if sigma is None else float(sigma) * float(sigma))
        has_noise = method == "resampled"
        self.method = method
        """How the parts were found: "exact", "simulated" or "resampled"."""
        self.axis = axis
        """What varies: "alpha", "size" or "model"."""
        self.values = np.array(values)
        """The penalties, sizes or names of the models."""
        self.is_separated = sigma is not None
        """Whether the noise is known, so that bias² can be told from it."""
        self.df = read_only(df)
        """The effective degrees of freedom, with the intercept."""
        self.variance = read_only(variance)
        """The variance of the fits among training sets."""
        self.noise = read_only(noise)
        """The square of `sigma`, or NaN without it."""
        self.bias2 = read_only(rest - noise if has_noise else rest)
        """The squared distance of the mean fit from the truth. NaN without `sigma`."""
        self.bias2_and_noise = read_only(rest if has_noise else rest + noise)
        """The sum of `bias2` and `noise`, which is known even without `sigma`."""
        self.loss = read_only(self.bias2_and_noise + variance)
        """The expected squared error on a new row."""

    @property
    def best(self) -> int:
        """The position of the least loss."""
        return int(np.argmin(self.loss))

    @property
    def best_value(self) -> Any:
        """The penalty, size or model at `best`."""
        return self.values[self.best].item()
