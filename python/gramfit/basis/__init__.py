"""Basis functions, for `basis=` and for formulas."""

from .base import Basis
from .bumps import Gaussian, Sigmoid
from .custom import Custom
from .polynomial import Polynomial
from .spline import Spline
from .waves import Fourier, Wavelet

__all__ = ["Basis", "Custom", "Fourier", "Gaussian", "Polynomial", "Sigmoid", "Spline", "Wavelet"]
