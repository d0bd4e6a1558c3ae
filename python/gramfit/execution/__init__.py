"""Every pass over the rows starts here."""

from .._core.types import Levels, Output, Unseen
from .base import Batch, Part, Pass, RowPass
from .executors import defer, execute, stream
from .passes import SumRows
from .run import Run

__all__ = [
    "Batch",
    "Levels",
    "Output",
    "Part",
    "Pass",
    "RowPass",
    "Run",
    "SumRows",
    "Unseen",
    "defer",
    "execute",
    "stream",
]
