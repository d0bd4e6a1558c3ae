"""Every pass over the rows starts here."""

from .._core.types import Levels, Output, Unseen
from .base import Part, Pass
from .executors import execute
from .local import evaluate
from .passes import SumRows
from .run import Run

__all__ = ["Levels", "Output", "Part", "Pass", "Run", "SumRows", "Unseen", "evaluate", "execute"]
