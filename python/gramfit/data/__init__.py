"""Arrays, frames, files and streams, each as `Data` that hands the core its columns.

`opening` chooses the class, and `base` says what they all offer. Data in memory is in `frames`, and
lazy tables are in `query` and `partitioned`. A file goes from `files` to its reader, in `text` or
`binary`. `chain` puts pieces one after another, and `wrappers` changes their columns.
"""

from .opening import is_table, open_arrays, open_data, with_columns
from .wrappers import Renamed

__all__ = ["Renamed", "is_table", "open_arrays", "open_data", "with_columns"]
