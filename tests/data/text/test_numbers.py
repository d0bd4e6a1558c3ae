"""Every number is rounded as Python's float rounds it."""

import math
import random
import re
import struct
from decimal import Decimal, localcontext

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gramfit import DataError
from gramfit.plan import Input
from text_files import open_text, read, read_inputs


def parse(texts, **options):
    text = "x;y\n" + "".join(f"{text};0\n" for text in texts)
    data = open_text(text, sep=";", header=True, skip_rows=0, **{"decimal": ".", **options})
    return read_inputs(data, [Input("x")])[0]


def assert_as_float(texts):
    assert [value.hex() for value in parse(texts)] == [float(text).hex() for text in texts]


def any_double(draw):
    value = struct.unpack("d", draw.randbytes(8))[0]
    return value if math.isfinite(value) else 1.0


@pytest.mark.parametrize(
    "spelling",
    ["{:.0f}", "{:.4f}", "{:+.9f}", "{:.14f}", "{:.20f}", "{!r}", "{:.6e}", "{:.18e}", "{:14.3G}"],
)
@pytest.mark.parametrize("spread", [0, 3, 25])
def test_columns_in_one_spelling(spelling, spread):
    draw = random.Random(spread)
    values = [draw.gauss(0, 10 ** draw.uniform(-spread, spread)) for _ in range(4000)]
    assert_as_float([spelling.format(value) for value in values])


def test_doubles_of_every_size():
    draw = random.Random(1)
    assert_as_float([f"{any_double(draw):.{draw.randrange(26)}e}" for _ in range(40_000)])


def test_digits_of_every_length_with_the_point_anywhere():
    draw = random.Random(2)
    for length in range(1, 28):
        texts = []
        for _ in range(1000):
            digits = "".join(draw.choices(draw.choice(["0123456789", "09"]), k=length))
            at = draw.randrange(length + 1)
            texts.append(draw.choice("+- ") + digits[:at] + draw.choice([".", ""]) + digits[at:])
        assert_as_float(texts)


def test_numbers_at_and_beside_a_tie():
    draw = random.Random(3)
    texts = []
    with localcontext(prec=1200):
        for _ in range(3000):
            low = draw.choice([any_double(draw), draw.uniform(2**50, 2**75), draw.random()])
            tie = (Decimal(low) + Decimal(math.nextafter(low, 0))) / 2
            texts += [f"{tie:.{digits}e}" for digits in (16, 18, 20, 21, 22)] + [f"{tie:f}"]
    assert_as_float(texts)


def test_the_ends_of_the_range():
    assert_as_float(
        [
            *("0", "-0", "-0.0", "0e999", "1e-400", "-1e-400", "4.9e-324", "1e400", "-inf"),
            *("2.4703282292062327e-324", "2.4703282292062328e-324", "2.2250738585072011e-308"),
            *("1.7976931348623157e308", "1.7976931348623159e308", "Infinity", "9007199254740993"),
            *("1e23", "1e270", "1e-270", "1e99999999999999999999", "5.", ".5", "1E+0005"),
        ]
    )


@given(
    st.lists(
        st.from_regex(
            r"[-+]?([0-9]{1,25}\.?|[0-9]{0,25}\.[0-9]{1,25})([eE][-+]?[0-9]{1,4})?", fullmatch=True
        ),
        min_size=1,
        max_size=5,
    )
)
def test_any_spelling(texts):
    assert_as_float(texts)


@pytest.mark.parametrize("above", ["1.5", "1234567.125", "0.12345678901234567", "1.5e-07", '"1"'])
@pytest.mark.parametrize(
    "text",
    [
        *("-", "+", "-.", "e5", "1e", "1e+", "1e5e5", "1ee5", "1e5.0", "1.2.3", "1..2", "--1"),
        *("+-1", "1-", "1-2", "0x10", "1_000", "1f", "1d5", "1/2", "1:2", "١٢", ".e1", "1e-+1"),
        *("1.2345678.9", "1234567.8.9012345678"),
    ],
)
def test_what_is_no_number_is_refused_in_every_style(above, text):
    with pytest.raises(DataError, match=f"line 3002, column 'x': '{re.escape(text)}' is not"):
        parse([above] * 3000 + [text, above])


@pytest.mark.parametrize(
    ("texts", "values"),
    [
        (["1,5", "-0,25", "1.234,5", "1.234", "2,5e3"], [1.5, -0.25, 1234.5, 1234, 2500]),
        (["1,234.5", "1,234", "12,34,567.5", "0.5"], [1234.5, 1234, 1234567.5, 0.5]),
        (["1 234,5", "1\u00a0234,5", "1\u202f000"], [1234.5, 1234.5, 1000]),
        (["1'234.5", "\u22122.5"], [1234.5, -2.5]),
        (["1,234,567", "1,234"], [1234567, 1234]),
        (["1"] * 30_000 + ["0,4"], [1] * 30_000 + [0.4]),
        (["1,234"] * 30_000 + ["0,4"], [1.234] * 30_000 + [0.4]),
    ],
)
def test_decimal_marks_and_thousands_are_found(texts, values):
    assert parse(texts, decimal=None) == values


@pytest.mark.parametrize("text", ["1,234", "1.234"])
def test_a_mark_that_could_be_either_asks_for_the_option(text):
    with pytest.raises(DataError, match=r"line 3, column 'x'.*decimal='\.' or decimal=','"):
        parse(["7", text], decimal=None)
    mark = text[1]
    assert parse([text], decimal=mark) == [1.234]
    assert parse([text], decimal=None, thousands=mark) == [1234]


def test_other_columns_settle_the_mark():
    assert read("a;b\n1.234;0,5\n")["a"] == [1234]
    assert read("a;b\n1.234;0.5\n")["a"] == [1.234]
    assert read('a,b\n"1,234",0.5\n')["a"] == [1234]


def test_addresses_and_lists_do_not_settle_it():
    assert read('a,ip,ids\n1.234,192.168.100.200,"1,2"\n', role="verbatim")["a"] == ["1.234"]
    with pytest.raises(DataError, match="decimal="):
        read('a,ids\n1.234,"1,2"\n')


def test_a_value_with_the_other_mark_is_an_error():
    with pytest.raises(DataError, match="line 4, column 'x': '3,5' does not suit the decimal mark"):
        parse(["1.5", "2.5", "3,5"], decimal=None)
