"""Formats that gramfit does not read, and how to get their rows."""

from __future__ import annotations

import re

from ...errors import DataError

_WITH_PANDAS = "Read it with pandas.{}(path), and pass the frame."
NPZ_ADVICE = "Read it with dict(numpy.load(path)), and pass that or its arrays."
_FORMATS = {
    rb"<stata_dta>|[\x69-\x73][\x01\x02]\x01[\x00\x01]": (
        "a Stata file",
        _WITH_PANDAS.format("read_stata"),
    ),
    rb"\x00{12}\xc2\xea\x81\x60|HEADER RECORD\*{7}LIB": (
        "a SAS file",
        _WITH_PANDAS.format("read_sas"),
    ),
    rb"\$FL[23]@\(#\)": ("an SPSS file", _WITH_PANDAS.format("read_spss")),
    rb".{257}ustar[\x00 ]": ("a tar archive", "Unpack it with tar -xf, and name the files."),
    rb"\x93NUMPY": ("a compressed NumPy file", NPZ_ADVICE),
}


def refuse_foreign(start: bytes, name: str) -> None:
    """`start` is the first bytes, after any decompression."""
    for signature, (kind, advice) in _FORMATS.items():
        if re.match(signature, start, re.DOTALL):
            raise DataError(f"{name} is {kind}. {advice}")
