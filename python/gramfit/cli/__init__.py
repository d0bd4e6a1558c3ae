"""The `gramfit` command. Results go to standard output, and everything else to standard error."""

from __future__ import annotations

import os
import re
import signal
import sys
import warnings
from collections.abc import Sequence
from contextlib import ExitStack

from ..extras import require
from ..options import FITTING
from .files import locate_all
from .parser import build_parser
from .printing import check_report, note

_OTHER_OPTIONS = ("allow_repeats", "unseen", "keep", "sizes", "truth", "sigma", "test")
_OPTION_NAMES = "|".join([*FITTING, *_OTHER_OPTIONS])
# Quoted text is matched only so that it is passed over: it is the user's own.
_QUOTED = r"""'[^']*'|"[^"]*\""""
_KEYWORD = re.compile(rf"(?<!\w)(?:{_QUOTED})|(?<= )({_OPTION_NAMES})=({_QUOTED}|\w*)")


def main(arguments: Sequence[str] | None = None) -> int:
    """Returns 0, or 2 for bad input, or as a shell does 128 plus the signal that ended the work."""
    flags = build_parser().parse_args(arguments)
    try:
        with ExitStack() as stack:
            # Unwinding removes a half-written file.
            earlier = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
            stack.callback(signal.signal, signal.SIGTERM, earlier)
            stack.enter_context(warnings.catch_warnings())
            warnings.showwarning = lambda message, *_, **__: note(str(message))
            if getattr(flags, "client", None):
                connect = require("distributed", "--client").Client
                flags.client = stack.enter_context(connect(flags.client))
            locate_all(flags)
            check_report(flags)
            flags.run(flags)
            sys.stdout.flush()
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    except BrokenPipeError:
        _discard_output()
        return 141
    except (ValueError, OSError, ModuleNotFoundError, MemoryError) as error:
        note(f"error: {_describe(error)}")
        try:
            sys.stdout.flush()
        except OSError:
            _discard_output()
        return 2
    return 0


def _discard_output() -> None:
    """Python would otherwise try to write it once more on its way out, and complain."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _describe(error: Exception) -> str:
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    if isinstance(error, MemoryError):
        return "there is not enough memory"
    return _KEYWORD.sub(_as_flag, str(error))


def _as_flag(match: re.Match[str]) -> str:
    """Advice such as `sep=';'` in the command line's terms."""
    name, value = match.groups()
    if name is None:
        return match[0]
    flag = name.replace("_", "-")
    if value in ("True", "False", ""):
        return f"--no-{flag}" if value == "False" else f"--{flag}"
    return f"--{flag} {value}"
