"""Compressed files, known by their first bytes."""

from __future__ import annotations

import re
import sys
from collections.abc import Iterator
from typing import Any

from ...errors import DataError
from ..files.paths import is_data_name
from .foreign import NPZ_ADVICE

SIGNATURE_BYTES = 10
_SIGNATURES = re.compile(
    rb"(?P<gzip>\x1f\x8b)|(?P<bzip2>BZh[1-9](1AY&SY|\x17rE8P\x90))|(?P<xz>\xfd7zXZ\0)"
    rb"|(?P<zstd>\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18)|(?P<zip>PK(\x03\x04|\x05\x06))"
)


def compression_of(start: bytes) -> str | None:
    return match.lastgroup if (match := _SIGNATURES.match(start)) else None


def decompress(file: Any, compression: str, name: str, chunk_bytes: int) -> Iterator[bytes]:
    """The contents in chunks. Damage raises EOFError, to which the reader adds the line."""
    try:
        if compression in ("bzip2", "xz"):
            yield from _each_stream(file, compression, chunk_bytes)
        else:
            with _open(file, compression, name) as contents:
                yield from iter(lambda: contents.read(chunk_bytes), b"")
    except DataError:
        raise
    except EOFError:
        raise EOFError(f"the {compression} file is truncated. Fetch it again.") from None
    # Each library has errors of its own, with no common base.
    except Exception as error:
        raise EOFError(f"the {compression} file is damaged or truncated ({error}).") from None


def _each_stream(file: Any, compression: str, chunk_bytes: int) -> Iterator[bytes]:
    """`bz2.open` and `lzma.open` would take a damaged later stream for the end of the file."""
    import bz2
    import lzma

    packed = b""
    while packed or (packed := file.read(chunk_bytes)):
        if not (packed := packed.lstrip(b"\0")):
            continue
        stream = bz2.BZ2Decompressor() if compression == "bzip2" else lzma.LZMADecompressor()
        while not stream.eof:
            if stream.needs_input and not (packed or (packed := file.read(chunk_bytes))):
                raise EOFError
            yield stream.decompress(packed, chunk_bytes)
            packed = b""
        packed = stream.unused_data


def _open(file: Any, compression: str, name: str) -> Any:
    if compression == "gzip":
        # Inflating takes most of the time of such a fit, and ISA-L does it far faster than zlib.
        from isal import igzip

        return igzip.open(file)  # type: ignore[no-untyped-call]
    if compression == "zip":
        return _open_member(file, name)
    if sys.version_info >= (3, 14):
        from compression import zstd
    else:
        from backports import zstd
    return zstd.open(file, options={zstd.DecompressionParameter.window_log_max: 31})


def _open_member(file: Any, name: str) -> Any:
    import zipfile

    if not file.seekable():
        raise DataError(f"{name} is a zip archive, which cannot be streamed. Give its path.")
    archive = zipfile.ZipFile(file)
    files = [member for member in archive.namelist() if not member.endswith("/")]
    if {"[Content_Types].xml", "mimetype"} & set(files):
        raise DataError(f"{name} is a document, not a table. Save its rows as CSV.")
    members = list(filter(is_data_name, files)) or files
    if members and all(member.endswith(".npy") for member in members):
        raise DataError(f"{name} is a NumPy archive. {NPZ_ADVICE}")
    if len(members) != 1:
        listed = f" ({', '.join(map(repr, members[:5]))})" if members else ""
        raise DataError(
            f"{name} must hold one file, but holds {len(members)}{listed}. Unpack it, and name "
            "the files that you want."
        )
    return archive.open(members[0])
