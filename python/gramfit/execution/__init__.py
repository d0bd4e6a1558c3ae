"""Every pass over the rows starts here."""

from .._core.types import Levels, Output, Unseen
from .dispatch import accumulate, cluster_scores
from .local import evaluate
from .run import Run

__all__ = ["Levels", "Output", "Run", "Unseen", "accumulate", "cluster_scores", "evaluate"]
