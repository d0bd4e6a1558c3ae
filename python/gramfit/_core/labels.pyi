from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Encoded: TypeAlias = tuple[NDArray[np.int32], Labels]

class Labels:
    """A list of labels that stays in the core. `array_source` takes it in place of a list."""

    def __init__(self, texts: Sequence[str], /) -> None: ...
    @staticmethod
    def of_integers(numbers: NDArray[Any], /) -> Labels: ...
    def has_empty(self) -> bool: ...
    def strings(self) -> list[str]: ...
    def largest_byte(self) -> int:
        """Among the UTF-8 of the labels that are not plain whole numbers. -1 if they all are."""
    def select(self, entries: NDArray[Any], /) -> Encoded:
        """Positions in this list, or -1 where missing, as codes into the labels in use."""

def encode_strings(objects: NDArray[Any], /) -> Encoded | None:
    """None unless each is a `str` that UTF-8 can hold, or else None, NaN or pandas' NA."""
