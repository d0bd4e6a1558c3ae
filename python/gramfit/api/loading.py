"""`load`: what `save` wrote."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, TypeVar, overload

from ..data.files.writing import Snapshot
from ..data.remote.url import StorageOptions, located
from ..errors import DataError
from ..estimators.estimate import Estimate
from ..estimators.groups import GroupEstimates
from .accumulator import Accumulator
from .groups import Groups
from .model import Model
from .results import public

if TYPE_CHECKING:
    from ..saved.document import Saveable

_Kind = TypeVar("_Kind", Model, Groups, Accumulator)


@overload
def load(
    path: str | os.PathLike[str], *, storage_options: StorageOptions = None
) -> Model | Groups | Accumulator: ...
@overload
def load(
    path: str | os.PathLike[str], kind: type[_Kind], *, storage_options: StorageOptions = None
) -> _Kind: ...
def load(
    path: str | os.PathLike[str],
    kind: type | None = None,
    *,
    storage_options: StorageOptions = None,
) -> Model | Groups | Accumulator:
    """The `Model`, `Groups` or `Accumulator` that `save` wrote. Loading runs no code.

    With one of those three classes as `kind`, a file that holds another is an error.
    """
    from .. import saved

    if kind not in (None, Model, Groups, Accumulator):
        raise TypeError(f"kind must be gramfit.Model, Groups or Accumulator, not {kind!r:.80}")
    path = located(path, storage_options)
    snapshot = Snapshot.of(path)
    loaded = saved.load(path, _public)
    if isinstance(loaded, Accumulator):
        loaded._loaded_from = snapshot
    if kind is not None and type(loaded) is not kind:
        raise DataError(
            f"{os.fspath(path)!r} holds a saved {type(loaded).__name__}, "
            f"not a saved {kind.__name__}"
        )
    return loaded


def _public(item: Saveable) -> Model | Groups | Accumulator:
    if isinstance(item, Estimate | GroupEstimates):
        return public(item)
    if item.sample is None:
        return Accumulator(**item.settings)
    return Accumulator._holding(item.sample, bool(item.settings.get("allow_repeats")))
