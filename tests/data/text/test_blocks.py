"""The values do not depend on where blocks are cut, nor the bits on threads or reads."""

import csv
import gzip
import io
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

import gramfit as gf
from gramfit.data.text import file as text_file
from gramfit.plan import Input
from text_files import Pipe, open_text, read, read_inputs

FIELDS = st.text('ab,;"\n\r \té', max_size=90).map(lambda text: f"<{text}>")


@given(
    rows=st.lists(st.tuples(FIELDS, FIELDS), min_size=1, max_size=30),
    separator=st.sampled_from(",;\t "),
    line_end=st.sampled_from(["\n", "\r\n", "\r"]),
    block_bytes=st.integers(1, 300),
    threads=st.integers(1, 3),
)
def test_what_the_csv_module_writes(rows, separator, line_end, block_bytes, threads):
    file = io.StringIO(newline="")
    writer = csv.writer(file, delimiter=separator, lineterminator=line_end, quoting=csv.QUOTE_ALL)
    writer.writerows([("a", "b"), *rows])
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(text_file, "BLOCK_BYTES", block_bytes)
        data = open_text(file.getvalue(), sep=separator)
        found = read_inputs(data, [Input(name, "text", "level") for name in "ab"], threads)
    assert list(zip(*found, strict=True)) == rows


@pytest.mark.parametrize("block_bytes", [1, 7, 63, 64, 65, 1000, 1 << 20])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_quoted_line_ends_and_line_numbers(block_bytes, line_end, monkeypatch):
    monkeypatch.setattr(text_file, "BLOCK_BYTES", block_bytes)
    rows = "".join(f'{row},"1,2\n""3,4"",\n",5" nail\n\n' for row in range(300))
    text = f"x,note,size\n{rows}".replace("\n", line_end)
    assert read(text, threads=2)["x"] == list(range(300))
    with pytest.raises(gf.DataError, match="line 1202, column 'x': 'oops'"):
        read(f"{text}oops,a,b{line_end}worse,a,b", threads=2)


def test_the_same_bits_from_every_source_and_thread_count(tmp_path):
    draw = random.Random(0)
    rows = (f"{draw.random()},{draw.random()},{draw.choice('abc')}\n" for _ in range(120_000))
    text = ("x,y,g\n" + "".join(rows)).encode()
    path = tmp_path / "data.csv"
    path.write_bytes(text)
    sources = [path, path, io.BytesIO(text), Pipe(text, 999), io.BytesIO(gzip.compress(text, 1))]
    fits = [gf.lm("y ~ x + g", source, threads=1 + i) for i, source in enumerate(sources)]
    assert len({(fit.coef.tobytes(), fit.se.tobytes()) for fit in fits}) == 1
