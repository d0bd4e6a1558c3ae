"""A malformed file is an error that says where."""

import contextlib
import io
import itertools
import os
import random

import pytest

import gramfit as gf
from gramfit import DataError, _core
from gramfit.plan import Input
from text_files import open_text, read, read_inputs

ROWS = "1,2,3\n" * 3


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f"a,b,c\n{ROWS}4,5\n{ROWS}", "line 5: expected 3 fields but found 2 in '4,5'"),
        (f"a,b,c\n4\n{ROWS}", "line 2: expected 3 fields but found 1"),
        (f"a,b,c\noops\n{ROWS}", "line 2: expected 3 fields but found 1"),
        (f"a,b,c\n{ROWS}4,5,6,7\n", "line 5: expected 3 fields but found 4"),
        (f"a,b,c\n4,5,6,7\n{ROWS}", "line 2: expected 3 fields but found 4"),
        ("a,b\n1,2,5\n2,3,5\n", "line 2: expected 2 fields but found 3"),
        ("a,b\n1\n", "line 2: expected 2 fields but found 1"),
        (f"1,2\n{ROWS}", "line 2: expected 2 fields but found 3"),
        ("a b c\n1 2 3\n4 5 \n6 7 8\n", "line 3: expected 3 fields but found 2"),
        (f'a,b,c\n{ROWS}4,"5,6\n{ROWS}', "line 5: a quote is not closed"),
        ('a,"b,c\n1,2,3\n', "line 1: a quote is not closed"),
        ('g,y\n"a,1\n"b",2\n"c",3\n', "line 2: a quote opens here"),
        ('Title\r\n\r\ng,y\r\n"a\r\nb",1\r\n\r\nc,2\r\nd,?!\r\n', r"line 8, column 'y': '\?!'"),
        ("a,b\n1,2\n3,x\ny,4\n5,6\n7,8\n", "line 3, column 'b'"),
        ("a,b\n0,1\noops,bad\n1,2\n3,4\n", "line 3, column 'a': 'oops'"),
        ("a\noops\n1\n2\n", "line 2, column 'a': 'oops'"),
        (f"a,b,c\n{ROWS}a,b,c\n{ROWS}", "line 5, column 'a': 'a' is not a number"),
        ("a,b\n1,2\n3,\x1b[2J\n", r"'\\x1b\[2J'"),
        (b"g,y\na,1\nK\xf6ln,2\n", "line 3, column 'g'.*encoding="),
        ("a,a,b\n1,2,3\n", "2 columns are named 'a'"),
        ("", "is empty"),
        ("\n,,\n", "is empty"),
        (b"\x89PNG\r\n\x1a\n\0\0\0", "not UTF-8 text"),
    ],
)
def test_the_message(text, message):
    with pytest.raises(DataError, match=f"^data.csv.*{message}"):
        read(text)


def test_any_jumble_is_read_or_refused():
    pieces = [*(bytes([byte]) for byte in b',,,;\t| ""\n\n\n\r#\0\xff012.-xy'), b"NA", b"1/2/2024"]
    choices = {
        "header": [True, False],
        "skip_rows": [0, 1],
        "sep": list(", "),
        "encoding": ["utf-16"],
    }
    draw = random.Random(0)
    for _ in range(4000):
        text = b"".join(
            draw.choices(draw.sample(pieces, draw.randint(2, 12)), k=draw.randrange(40))
        )
        options = {
            name: draw.choice(each) for name, each in choices.items() if draw.random() < 0.15
        }
        with contextlib.suppress(DataError):
            assert len({len(values) for values in read(text, **options).values()}) <= 1


@pytest.mark.parametrize("pairs", [87_380, 87_381, 87_382, 150_000])
@pytest.mark.parametrize("below", ["", "Mean,1.5,1.5\n", ",,\n" * 400_000], ids=len)
def test_totals_are_found_wherever_the_blocks_are_cut(pairs, below):
    rows = "g,x,y\n" + "a,1,2\nb,2,1\n" * pairs
    with pytest.raises(DataError, match=f"line {2 * pairs + 2}: this row holds the totals"):
        gf.lm("y ~ x", io.StringIO(f"{rows}Total,{3 * pairs},{3 * pairs}\n{below}"))
    assert gf.lm("y ~ x", io.StringIO(f"{rows}Total,3,3\n")).n == 2 * pairs + 1


@pytest.mark.parametrize("text", ["g,y\na,1\nb,2\nTotal,3\n", "i,g,y\n1,a,1\n2,b,2\n,Total,3\n"])
def test_a_label_settles_a_total_of_few_digits(text):
    with pytest.raises(DataError, match="line 4: this row holds the totals"):
        gf.lm("y ~ 1", io.StringIO(text))
    assert gf.lm("y ~ 1", io.StringIO(text.replace("Total,3", "Total,7"))).n == 3


def test_columns_out_of_use_are_not_converted():
    data = open_text(b"x,junk,junk\n1,\xff,2\n2,3,oops\n")
    assert read_inputs(data, [Input("X")]) == [[1, 2]]


class Endless:
    def __init__(self, start, repeated):
        self._chunks = itertools.chain([start], itertools.repeat(repeated * 30_000))
        self.given = 0

    def read(self, size):
        chunk = next(self._chunks)
        self._chunks = (
            itertools.chain([chunk[size:]], self._chunks) if chunk[size:] else self._chunks
        )
        self.given += min(size, len(chunk))
        return chunk[:size]


@pytest.mark.parametrize(
    ("start", "repeated", "message"),
    [
        (b"a", b"bc", "line 1: the line is longer than the limit of 16 MB"),
        (b"a", b",b", "line 1: the line is longer than the limit of 16 MB"),
        (b"#\n", b"# a comment of some length\n", "above the header pass the limit of 16 MB"),
        (b"x,y\n", b"11", "line 2: the line is longer than the limit of 16 MB"),
        (b"x,y\n" + b"1,2\n" * 500, b"11", "line 502: the line is longer than the limit of 16 MB"),
        (b"x,y\n" + b"1,2\n" * 500 + b'"', b"1,2\n", "line 502: a quote is not closed"),
    ],
    ids=range(6),
)
def test_an_endless_line_is_refused_early(start, repeated, message):
    stream = Endless(start, repeated)
    with pytest.raises(DataError, match=message):
        read(stream)
    assert stream.given < 2 * _core.csv.longest_record


def test_a_long_line_within_the_limit_is_read():
    note = "a,\n" * 3_000_000
    assert read_inputs(open_text(f'x,note\n1,"{note}"\n2,b\n'), [Input("x")]) == [[1, 2]]


def test_too_many_columns_are_refused():
    with pytest.raises(DataError, match="limit of 1,000,000 columns"):
        read("a," * _core.csv.most_fields + "a\n")


def test_a_file_cut_short_while_it_is_read(tmp_path):
    path = tmp_path / "shrinks.csv"
    path.write_text("x,y\n" + "1,2\n" * 100_000)
    data = open_text(path)
    data.columns()
    os.truncate(path, 200_004)
    with pytest.raises(DataError, match=r"shrinks\.csv, at or after line 50002: .* cut short"):
        read_inputs(data, [Input("x")])
