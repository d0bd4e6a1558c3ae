"""The covariance of the coefficients: classical, or a sandwich from one more pass."""

from .base import CLASSICAL, Covariance
from .registry import COVARIANCES, covariance_named, require_classical

__all__ = ["CLASSICAL", "COVARIANCES", "Covariance", "covariance_named", "require_classical"]
