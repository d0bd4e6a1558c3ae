"""Arrays, frames, files and streams, each as `Data` that hands the core its columns."""

from .opening import is_table, open_arrays, open_data, with_columns
from .renamed import Renamed

__all__ = ["Renamed", "is_table", "open_arrays", "open_data", "with_columns"]
