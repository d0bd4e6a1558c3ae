"""The term plan, and what reads or changes one without seeing any rows."""

from .plan import Factor, Floats, Input, Kind, Plan, Role, Step, Term, WeightKind

__all__ = ["Factor", "Floats", "Input", "Kind", "Plan", "Role", "Step", "Term", "WeightKind"]
