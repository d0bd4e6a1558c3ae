"""The files of commands: the saved models that they read, and checks on what they will write."""

from __future__ import annotations

import errno
import os
from collections.abc import Sequence
from typing import Any

from ..api.accumulator import Accumulator
from ..api.groups import Groups
from ..api.loading import load
from ..api.model import Model
from ..data.files.overwriting import is_saved_model, refuse_to_overwrite
from ..data.files.paths import expand
from ..data.files.writing import atomic_write, descriptor_of
from ..errors import DataError
from ..extras import require

_IMAGE_FORMATS = ("png", "svg", "pdf", "jpg", "jpeg")


def load_model(path: str) -> Model | Groups:
    saved = load(path)
    result = saved.fit() if isinstance(saved, Accumulator) else saved
    return result if isinstance(result, Groups) else one_model(result, path)


def load_one_model(path: str) -> Model:
    return one_model(load_model(path), path)


def one_model(result: Any, path: str) -> Model:
    if not isinstance(result, Model):
        each = "group" if isinstance(result, Groups) else "response"
        raise DataError(f"{path} holds a model for each {each}, but this takes one model.")
    return result


def named_files(files: Sequence[str]) -> list[str]:
    return [path for name in files if name != "-" for path in expand(name)]


def check_output(path: str, inputs: Sequence[str]) -> None:
    refuse_to_overwrite(path, inputs)
    if os.path.isdir(path):
        raise OSError(errno.EISDIR, os.strerror(errno.EISDIR), path)
    if not os.path.isdir(os.path.dirname(os.path.expanduser(path)) or os.curdir):
        raise DataError(f"{path} cannot be written, because its folder does not exist.")


def check_row_output(path: str, inputs: Sequence[str]) -> None:
    """Rows may also go to standard output, or to a folder."""
    if path != "-" and not path.endswith(("/", os.sep)) and "*" not in path:
        check_output(path, inputs)


def check_saving(path: str, inputs: Sequence[str]) -> None:
    """`--save *.csv`, with the model's name forgotten, would put the model over the first file."""
    check_output(path, inputs)
    path = os.path.expanduser(path)
    has_content = os.path.isfile(path) and os.path.getsize(path) and descriptor_of(path) is None
    if has_content and not is_saved_model(path):
        raise DataError(
            f"{path} exists and is not a saved model. Choose another name, or remove it."
        )


def check_image(path: str, inputs: Sequence[str]) -> None:
    check_output(path, inputs)
    if _image_format(path) not in _IMAGE_FORMATS:
        raise ValueError(f"a plot needs a name that ends in .png, .svg or .pdf, not {path!r}")
    require("matplotlib", "Plotting").use("Agg")


def save_image(figure: Any, path: str) -> None:
    with atomic_write(path) as file:
        figure.savefig(file, format=_image_format(path))


def _image_format(path: str) -> str:
    return os.path.splitext(path)[1][1:].lower()
