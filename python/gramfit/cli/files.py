"""The files of commands: the saved models that they read, and checks on what they will write."""

from __future__ import annotations

import errno
import os
from argparse import Namespace
from collections.abc import Sequence
from typing import Any

from ..api.accumulator import Accumulator
from ..api.groups import Groups
from ..api.loading import load
from ..api.model import Model
from ..data.files.overwriting import is_saved_model, refuse_to_overwrite, start_of
from ..data.files.paths import expand
from ..data.files.writing import atomic_write
from ..data.remote.url import Url, located
from ..errors import DataError
from ..extras import require

_IMAGE_FORMATS = ("png", "svg", "pdf", "jpg", "jpeg")


def locate_all(flags: Namespace) -> None:
    """Gives each URL among the flags its storage options. Messages then show it without keys."""
    if options := getattr(flags, "storage_options", None):
        flags.storage_options = options = dict(options)

    def place(value: Any) -> Any:
        if isinstance(value, list):
            return list(map(place, value))
        url = located(value, options) if isinstance(value, str) else None
        return url if isinstance(url, Url) else value

    for name in vars(flags).keys() & {"model", "models", "saved", "subject", "out", "save", "plot"}:
        setattr(flags, name, place(getattr(flags, name)))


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
    places = [located(name) for name in files if name != "-"]
    return [
        x for place in places for x in ([place.name] if isinstance(place, Url) else expand(place))
    ]


def check_output(path: str, inputs: Sequence[str]) -> None:
    refuse_to_overwrite(path, inputs)
    if isinstance(path, Url):
        return
    if os.path.isdir(path):
        raise OSError(errno.EISDIR, os.strerror(errno.EISDIR), path)
    if not os.path.isdir(os.path.dirname(os.path.expanduser(path)) or os.curdir):
        raise DataError(f"{path} cannot be written, because its folder does not exist.")


def check_row_output(path: str, inputs: Sequence[str]) -> None:
    """Rows may also go to standard output, or to a folder."""
    if path != "-" and not str(path).endswith(("/", os.sep)) and "*" not in str(path):
        check_output(path, inputs)


def check_saving(path: str, inputs: Sequence[str]) -> None:
    """`--save *.csv`, with the model's name forgotten, would put the model over the first file."""
    check_output(path, inputs)
    if (start := start_of(located(path))) and not is_saved_model(start):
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
