"""Packages that only some features need."""

from __future__ import annotations

import importlib
from typing import Any

_EXTRAS = {
    "pyarrow": "parquet",
    "matplotlib": "plot",
    "sklearn": "sklearn",
    "dask": "dask",
    "distributed": "dask",
    **dict.fromkeys(("fsspec", "aiohttp", "s3fs"), "remote"),
    "python_calamine": "excel",
    "polars": "json",
}


def require(module: str, purpose: str) -> Any:
    """Imports `module`, or says what to install."""
    package = module.partition(".")[0]
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        command = f'pip install "gramfit[{_EXTRAS[package]}]"'
        message = f"{purpose} needs {package}. Install it with: {command}"
        raise ModuleNotFoundError(message, name=package) from error
