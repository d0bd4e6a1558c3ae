from typing import Any

import numpy as np
from numpy.typing import NDArray

from .labels import Encoded, Labels

class Field:
    @property
    def name(self) -> str: ...
    @property
    def format(self) -> str:
        """Arrow's format string for the values, in a dictionary or not."""
    @property
    def is_dictionary(self) -> bool: ...
    @property
    def ordered(self) -> bool: ...
    def metadata(self, key: str) -> bytes | None: ...

class Column:
    """One column of consecutive batches. The readers see through a dictionary to its values."""

    def __len__(self) -> int: ...
    def values(self, first: int, count: int, dtype: np.dtype[Any]) -> NDArray[Any]:
        """Values of a fixed width, which `dtype` must have. Borrowed if they lie in one batch."""
    def is_whole(self, width: int, /) -> bool:
        """Whether all the values, of `width` bytes, can be borrowed at once and none is missing."""
    def missing(self, first: int, count: int) -> NDArray[np.bool_] | None: ...
    def text(self, first: int, count: int) -> Encoded: ...
    def texts(self) -> Labels | None:
        """The text of each row in turn, or None if one is missing."""
    def decimals(self, first: int, count: int, scale: int, bits: int, /) -> NDArray[np.float64]: ...
    def decimal_text(
        self, first: int, count: int, scale: int, bits: int, /
    ) -> tuple[NDArray[np.int32], list[str]]:
        """Each decimal with all its digits, as in 12.50."""
    def dictionaries(self) -> list[Column]:
        """The values of each batch's dictionary."""

class Stream:
    """The batches of an object with `__arrow_c_stream__`: a table, or else one column."""

    def __init__(self, producer: object, is_table: bool) -> None: ...
    @property
    def root(self) -> Field: ...
    @property
    def fields(self) -> list[Field]: ...
    def read(self, least_rows: int, /) -> list[Column]:
        """A column a field, of whole batches that hold `least_rows` rows, or all that are left."""
