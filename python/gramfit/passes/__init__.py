"""Every pass over the rows starts here."""

from .dispatch import (
    Levels,
    Output,
    ResidualUse,
    Run,
    Scores,
    Solved,
    Unseen,
    accumulate,
    cluster_scores,
    evaluate,
)

__all__ = [
    "Levels",
    "Output",
    "ResidualUse",
    "Run",
    "Scores",
    "Solved",
    "Unseen",
    "accumulate",
    "cluster_scores",
    "evaluate",
]
