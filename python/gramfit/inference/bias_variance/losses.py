"""The parts of the loss at each penalty or size."""

from __future__ import annotations

from typing import Any

import numpy as np

from ...table import read_only
from .parts import Parts


class Losses:
    """The attributes of `BiasVariance`."""

    def __init__(
        self, method: str, axis: str, values: Any, parts: Parts, sigma: float | None
    ) -> None:
        self.method, self.axis = method, axis
        self.values = np.array(values)
        self.df, self.variance = read_only(parts.df), read_only(parts.variance)
        self.is_separated = sigma is not None
        noise = np.full(len(parts.df), np.nan if sigma is None else float(sigma) * float(sigma))
        is_joined = method == "resampled"
        self.noise = read_only(noise)
        self.bias2 = read_only(parts.rest - noise if is_joined else parts.rest)
        self.bias2_and_noise = read_only(parts.rest if is_joined else parts.rest + noise)
        self.loss = read_only(self.bias2_and_noise + self.variance)

    @property
    def best(self) -> int:
        """The position of the least loss."""
        return int(np.argmin(self.loss))

    @property
    def best_value(self) -> Any:
        """The penalty, size or model at `best`."""
        return self.values[self.best].item()
