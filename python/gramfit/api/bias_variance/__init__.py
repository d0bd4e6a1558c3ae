"""The bias-variance trade-off over penalties or sizes."""

from .result import BiasVariance
from .study import bias_variance

__all__ = ["BiasVariance", "bias_variance"]
