"""The term plan, and what reads or changes one without seeing any rows."""

from .._core.types import Floats
from .plan import AbsorbedFactor, Factor, Input, Kind, Plan, Role, Step, Term, WeightKind

__all__ = [
    "AbsorbedFactor",
    "Factor",
    "Floats",
    "Input",
    "Kind",
    "Plan",
    "Role",
    "Step",
    "Term",
    "WeightKind",
]
