"""Dataclasses, typed dicts and arrays to JSON values and back, exactly, as their types direct."""

from __future__ import annotations

import base64
import dataclasses
import math
import types
import typing
from collections.abc import Sequence
from functools import cache
from typing import Any, Literal, get_args, get_origin

import numpy as np

from ..errors import DataError

_hints = cache(typing.get_type_hints)


def encode(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        little_endian = value.astype(value.dtype.newbyteorder("<"), copy=False)
        data = base64.b64encode(little_endian.tobytes()).decode()
        return {"dtype": value.dtype.name, "shape": list(value.shape), "base64": data}
    if isinstance(value, np.generic):
        value = value.item()
    if dataclasses.is_dataclass(value):
        value = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if isinstance(value, dict):
        return {name: encode(each) for name, each in value.items()}
    if isinstance(value, list | tuple):
        return [each if type(each) is str else encode(each) for each in value]
    if isinstance(value, float):
        return value if math.isfinite(value) else repr(value)
    if value is None or isinstance(value, str | int):
        return value
    raise DataError(
        "a basis that calls your own function cannot be saved, because loading runs no code. "
        "Use a basis from gramfit.basis, compute the columns beforehand, or use pickle."
    )


def decode(value: Any, kind: Any, place: str) -> Any:
    """`value` as the type `kind`. Raises ValueError, naming `place`, if it is not one."""
    origin, arguments = get_origin(kind), get_args(kind)
    if kind is Any:
        return value
    if kind is float and (type(value) in (int, float) or value in ("inf", "-inf", "nan")):
        return float(value)
    if type(value) is kind and (kind is not int or abs(value) < 2**63):
        return value
    if origin is Literal and value in arguments:
        return value
    if origin in (types.UnionType, typing.Union):
        if value is None and type(None) in arguments:
            return None
        literal = any(get_origin(each) is Literal and value in get_args(each) for each in arguments)
        return value if literal else decode(value, arguments[0], place)
    if origin is Sequence:
        origin, arguments = tuple, (*arguments, ...)
    if origin in (tuple, list) and type(value) is list:
        kinds = arguments[:1] * len(value) if origin is list or ... in arguments else arguments
        if len(kinds) == len(value):
            return origin(decode(each, k, place) for each, k in zip(value, kinds, strict=True))
    if type(value) is dict:
        if origin is dict:
            return {name: decode(each, arguments[1], place) for name, each in value.items()}
        if origin is np.ndarray:
            return _decode_array(value, np.dtype(get_args(arguments[1])[0]), place)
        if dataclasses.is_dataclass(kind) or typing.is_typeddict(kind):
            hints = _hints(kind)
            if value.keys() != hints.keys():
                raise ValueError(f"{place} has the wrong fields: {sorted(value.keys() ^ hints)}")
            fields = {name: decode(value[name], hints[name], f"{place}.{name}") for name in hints}
            return kind(**fields)
    raise ValueError(f"{place} cannot be {value!r:.40}")


def _decode_array(value: dict[str, Any], dtype: np.dtype[Any], place: str) -> Any:
    if value.keys() != {"dtype", "shape", "base64"} or value["dtype"] != dtype.name:
        raise ValueError(f"{place} must be an array of {dtype.name}")
    data = base64.b64decode(decode(value["base64"], str, place), validate=True)
    shape = decode(value["shape"], list[int], place)
    return np.frombuffer(data, dtype.newbyteorder("<")).astype(dtype).reshape(shape)
