"""Records and arrays to JSON values and back, exactly, as the records' types direct."""

from __future__ import annotations

import base64
import dataclasses
import math
import types
import typing
from collections.abc import Callable, Container, Iterable
from functools import cache
from typing import Any, Literal, TypeVar, get_args, get_origin

import numpy as np
from numpy.typing import NDArray

_Made = TypeVar("_Made")
_hints: Callable[[Any], dict[str, Any]] = cache(typing.get_type_hints)


class UnknownFeatureError(Exception):
    """An intact file uses something that only a later gramfit knows."""


def require(condition: object, fault: str) -> None:
    if not condition:
        raise ValueError(fault)


def require_known(names: Iterable[str], known: Container[str], noun: str) -> None:
    for name in sorted(names):
        if name not in known:
            raise UnknownFeatureError(f"the {noun} {name!r:.40}")


def copy_as(kind: type[_Made], source: Any, **given: Any) -> _Made:
    """The dataclass `kind` with the `given` fields, and those others that `source` has too.

    A field that holds dataclasses gets copies too, of the class that `kind` declares for it.
    """
    for name, hint in _hints(kind).items():
        if name in given or not hasattr(source, name):
            continue
        value = getattr(source, name)
        if dataclasses.is_dataclass(value):
            value = copy_as(hint, value)
        elif isinstance(value, tuple) and value and dataclasses.is_dataclass(value[0]):
            value = tuple(copy_as(get_args(hint)[0], each) for each in value)
        given[name] = value
    return kind(**given)


def _is_default(value: Any, field: dataclasses.Field[Any]) -> bool:
    missing = dataclasses.MISSING
    default = field.default if field.default_factory is missing else field.default_factory()
    return type(value) is type(default) and value == default


def encode(value: Any) -> Any:
    """Leaves out fields at their defaults, so a file mentions only the features that it uses."""
    if isinstance(value, np.ndarray):
        little_endian = value.astype(value.dtype.newbyteorder("<"), copy=False)
        data = base64.b64encode(little_endian.tobytes()).decode()
        return {"dtype": value.dtype.name, "shape": list(value.shape), "base64": data}
    if isinstance(value, np.generic):
        value = value.item()
    if dataclasses.is_dataclass(value):
        pairs = ((field, getattr(value, field.name)) for field in dataclasses.fields(value))
        value = {field.name: each for field, each in pairs if not _is_default(each, field)}
    if isinstance(value, dict):
        return {name: encode(each) for name, each in value.items()}
    if isinstance(value, list | tuple):
        return [each if type(each) is str else encode(each) for each in value]
    if isinstance(value, float) and not math.isfinite(value):
        return repr(value)
    return value


def decode(value: Any, kind: Any, place: str) -> Any:
    """`value` as the type `kind`. Raises ValueError, naming `place`, if it is not one."""
    origin, arguments = get_origin(kind), get_args(kind)
    if kind is Any:
        return value
    if kind is float and (type(value) in (int, float) or value in ("inf", "-inf", "nan")):
        return float(value)
    if type(value) is kind and (kind is not int or abs(value) < 2**63):
        return value
    if origin is Literal and type(value) is str:
        if value not in arguments:
            raise UnknownFeatureError(f"{place} = {value!r:.40}")
        return value
    if origin in (types.UnionType, typing.Union):
        if value is None and type(None) in arguments:
            return None
        choices = [each for each in arguments if get_origin(each) is Literal and type(value) is str]
        return decode(value, (choices or arguments)[0], place)
    if origin in (tuple, list) and type(value) is list:
        kinds = arguments[:1] * len(value) if origin is list or ... in arguments else arguments
        if len(kinds) == len(value):
            return origin(decode(each, k, place) for each, k in zip(value, kinds, strict=True))
    if type(value) is dict:
        if origin is dict:
            return {name: decode(each, arguments[1], place) for name, each in value.items()}
        # NumPy's NDArray[T] is ndarray[Any, dtype[T]], which its later releases leave unexpanded.
        if origin in (np.ndarray, NDArray):
            return _decode_array(value, np.dtype((get_args(arguments[-1]) or arguments)[0]), place)
        if isinstance(kind, type) and dataclasses.is_dataclass(kind):
            return _decode_record(value, kind, place)
    raise ValueError(f"{place} cannot be {value!r:.40}")


def _decode_record(value: dict[str, Any], kind: Any, place: str) -> Any:
    hints, prefix = _hints(kind), f"{place}." if place else ""
    for name in sorted(value.keys() - hints.keys()):
        raise UnknownFeatureError(f"{prefix}{name:.40}")
    return kind(**{name: decode(each, hints[name], prefix + name) for name, each in value.items()})


def _decode_array(value: dict[str, Any], dtype: np.dtype[Any], place: str) -> Any:
    if value.keys() != {"dtype", "shape", "base64"} or value["dtype"] != dtype.name:
        raise ValueError(f"{place} must be an array of {dtype.name}")
    data = base64.b64decode(decode(value["base64"], str, place), validate=True)
    shape = decode(value["shape"], list[int], place)
    return np.frombuffer(data, dtype.newbyteorder("<")).astype(dtype).reshape(shape)
