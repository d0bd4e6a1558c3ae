"""Quantiles of a stream from one pass, in constant memory."""

from __future__ import annotations

import math

from ._core import Histogram

_EXACT_VALUES = 1 << 20
# It leaves 12 bits of the fraction, so a bin's middle is within 1 part in 8,192 of its values.
_DROPPED_BITS = 40


def one_pass_histogram() -> Histogram:
    """Its `quantiles` are exact up to 2²⁰ values. The minimum and the maximum always are."""
    return Histogram(_EXACT_VALUES, _EXACT_VALUES, _DROPPED_BITS, [(-math.inf, math.inf)])
