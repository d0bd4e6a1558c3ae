"""Compressed files, file objects and pipes."""

import bz2
import gzip
import io
import lzma
import sys
import zipfile

import pytest

from gramfit import DataError
from gramfit.plan import Input
from text_files import Pipe, open_text, read, read_inputs

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

X = [row * 7919 % 10_007 for row in range(30_000)]
TEXT = ("x,y\n" + "".join(f"{x},1\n" for x in X)).encode()


def archive(members):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as writer:
        for name, contents in members.items():
            writer.writestr(name, contents)
    return file.getvalue()


STREAMED = {"gz": gzip.compress, "bz2": bz2.compress, "xz": lzma.compress, "zst": zstd.compress}
ALL = {**STREAMED, "zip": lambda text: archive({"a/b.csv": text, "__MACOSX/._b.csv": b"\0"})}


@pytest.mark.parametrize("compress", ALL.values(), ids=ALL)
def test_compression_is_known_by_content(compress, tmp_path):
    path = tmp_path / "plain.csv"
    path.write_bytes(compress(TEXT))
    assert read(path)["x"] == read(compress(TEXT))["x"] == X


@pytest.mark.parametrize("compress", STREAMED.values(), ids=STREAMED)
def test_joined_streams_through_a_pipe(compress):
    assert read(Pipe(compress(TEXT[:999]) + compress(TEXT[999:]), most=7))["x"] == X


@pytest.mark.parametrize("compress", ALL.values(), ids=ALL)
@pytest.mark.parametrize("kept", [11, 5000, -1])
def test_a_truncated_file_is_an_error(compress, kept):
    with pytest.raises(DataError, match=r"^data\.csv.*truncated"):
        read(compress(TEXT)[:kept])


@pytest.mark.parametrize("suffix", ["gz", "bz2", "xz", "zip"])
def test_a_damaged_file_is_an_error(suffix):
    damaged = bytearray(ALL[suffix](TEXT))
    damaged[len(damaged) // 2] ^= 0x10
    with pytest.raises(DataError, match=r"^data\.csv"):
        read(bytes(damaged))


@pytest.mark.parametrize("compress", STREAMED.values(), ids=STREAMED)
def test_a_damaged_second_stream_is_not_passed_over(compress):
    with pytest.raises(DataError, match="damaged"):
        read(compress(TEXT) + b"?" + compress(b"1,1\n")[1:])


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (archive({"a.csv": TEXT, "b.csv": TEXT}), r"holds 2 \('a.csv', 'b.csv'\)"),
        (archive({"[Content_Types].xml": "", "word/document.xml": ""}), "Save its rows as CSV"),
        (Pipe(archive({"a.csv": TEXT})), "Give its path"),
    ],
    ids=["two files", "spreadsheet", "pipe"],
)
def test_archives_that_cannot_be_read(source, message):
    with pytest.raises(DataError, match=message):
        read(source)


def test_a_file_object_is_read_from_where_it_stands_as_often_as_needed():
    file = io.BytesIO(b"\0\0\0" + TEXT)
    file.seek(3)
    data = open_text(file)
    assert data.rereadable
    assert read_inputs(data, [Input("x")]) == read_inputs(data, [Input("x")]) == [X]
    assert not file.closed


def test_a_file_that_decompresses_itself():
    with gzip.open(io.BytesIO(gzip.compress(TEXT))) as file:
        assert read(file)["x"] == X


def test_a_pipe_is_read_once():
    data = open_text(Pipe(TEXT))
    assert not data.rereadable
    assert read_inputs(data, [Input("x")]) == [X]
    with pytest.raises(DataError, match="once"):
        read_inputs(data, [Input("x")])


def test_bytes_outside_the_named_encoding():
    with pytest.raises(DataError, match="encoding='ascii'"):
        read(TEXT * 3 + b"\xff", encoding="ascii", na_values=["x", "y"])
