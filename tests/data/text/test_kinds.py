"""What a column holds, and what is missing from it."""

from datetime import UTC, datetime

import pytest

from gramfit import DataError
from gramfit.data.text import file as text_file
from text_files import Pipe, kinds, read

JANUARY_31 = [
    *("2024-01-31", "2024/1/31", "31/01/2024", "1/31/2024", "31.01.2024", "1/31/24"),
    *("31 Jan 2024", "31-JAN-24", "January 31, 2024", "Wed, 31 Jan 2024", "31jan2024"),
]


def table(values):
    return "x,y\n" + "".join(
        f'"{value}",1\n' if "," in value else f"{value},1\n" for value in values
    )


def days(*parts):
    return datetime(*parts, tzinfo=UTC).timestamp() / 86400


def test_markers_are_missing_among_numbers_in_any_case():
    markers = ["", "NA", "N/A", "NaN", "null", "None", "#N/A", "\\N", "?", ".", '"NA"']
    markers += [marker.swapcase() for marker in markers]
    assert read(table([*markers, "2"]))["x"] == [None] * len(markers) + [2]


def test_only_an_unquoted_na_is_missing_in_text():
    values = read(table(["a", "", '""', "NA", '"NA"', "None", "na", "?"]))["x"]
    assert values == ["a", None, None, None, "NA", "None", "na", "?"]


def test_na_values_replaces_both_lists():
    found = read("x,g\n-999,NA\n-999.0,-\n-,b\n,\n1,c\n", na_values=["-", -999])
    assert found == {"x": [None, None, None, 1], "g": ["NA", None, "b", "c"]}
    with pytest.raises(DataError, match="'NA' is not a number"):
        read(table(["1", "NA"]), na_values=["-"])


@pytest.mark.parametrize("rows", [2, 100, 200_000])
@pytest.mark.parametrize("where", [0, 0.5, 1])
def test_a_stray_word_is_an_error_wherever_it_stands(rows, where):
    values = [str(row % 2) for row in range(rows)]
    values.insert(at := int(where * rows), "oops")
    with pytest.raises(DataError, match=f"data.csv, line {at + 2}, column 'x': 'oops' is not a"):
        read(table(values))


@pytest.mark.parametrize("words", [["unknown"], ["unknown", "refused"]])
@pytest.mark.parametrize("rows", [200, 150_000])
def test_words_above_all_the_numbers_are_an_error(words, rows):
    with pytest.raises(DataError, match="line 2, column 'x': 'unknown' is not a number"):
        read(table(words * rows + [str(value) for value in range(50)]))


def test_words_beyond_the_look_ahead_of_a_stream_are_an_error(monkeypatch):
    monkeypatch.setattr(text_file, "_LOOK_AHEAD_STRETCHES", 1)
    text = table(["unknown"] * 300_000 + [str(value) for value in range(50)])
    with pytest.raises(DataError, match="line 2, column 'x': 'unknown' is not a number"):
        read(Pipe(text.encode()))


@pytest.mark.parametrize("value", ["$1,200", "12%", "(300)", "3,50 €", "3.5 kg", "#DIV/0!"])
def test_numbers_that_need_cleaning_are_not_levels(value):
    with pytest.raises(DataError, match="line 2, column 'x'"):
        read(table([value, value.replace("0", "1").replace("DIV/1", "REF")]))


def test_any_mixture_can_be_levels():
    values = ["1", "1.0", "4+", "NA", "12345678901234567891", "12345678901234567892", "-0"]
    expected = ["1", "1", "4+", None, *values[4:6], "0"]
    assert read(table(values), role="level")["x"] == expected


@pytest.mark.parametrize(
    ("values", "kind"),
    [
        (["A", "B", "C", "1"], "text"),
        (["36 months", "60 months"], "text"),
        (["1.2.10", "1.3.11"], "text"),
        (["F"] * 400_000 + ["M"], "text"),
        ([""] * 800_000 + ["late"], "text"),
        (["None"] * 200 + ["Low"], "text"),
        (["TRUE", "false", "NA"], "boolean"),
        (["T", "F"], "boolean"),
        (["true", "false", "maybe"], "text"),
        (["", "NA"], "number"),
        (["20240131"], "number"),
        ([""] * 2000 + ["2024-01-31"], "date"),
        (["2024-01-31", "2024-02-01", "soon"], "date"),
    ],
    ids=lambda value: value if isinstance(value, str) else value[-1],
)
def test_kinds(values, kind):
    assert kinds(table(values))["x"] == kinds(Pipe(table(values).encode()))["x"] == kind


def test_booleans_are_zero_and_one():
    assert read(table(["True", "FALSE", ""]))["x"] == [1, 0, None]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        *((text, days(2024, 1, 31)) for text in JANUARY_31),
        ("2024-01-31 13:45", days(2024, 1, 31, 13, 45)),
        ("2024-01-31T13:45:10.5Z", days(2024, 1, 31, 13, 45, 10, 500_000)),
        ("2024-01-31 13:45:10+02:00", days(2024, 1, 31, 11, 45, 10)),
        ("1/31/2024 12:05:00 AM", days(2024, 1, 31, 0, 5)),
        ("1900-02-28", days(1900, 2, 28)),
        ("18:00:00", 0.75),
    ],
)
def test_dates_are_days_since_1970(text, expected):
    assert read(table([text, "NA"]))["x"] == [pytest.approx(expected, rel=1e-15), None]


def test_day_and_month_in_doubt_ask_for_the_format():
    text = table(["01/01/2024", "01/02/2024"])
    with pytest.raises(DataError, match=r"line 3, column 'x': '01/02/2024'.*date_format"):
        read(text)
    assert read(text, date_format="%d/%m/%Y")["x"][1] == days(2024, 2, 1)
    assert read(text, date_format="%m/%d/%Y")["x"][1] == days(2024, 1, 2)


def test_a_late_date_settles_day_and_month():
    assert read(table(["01/02/2024"] * 200_000 + ["13/02/2024"]))["x"][0] == days(2024, 2, 1)


@pytest.mark.parametrize(
    "values",
    [["13/01/2024", "14/01/2024", "01/15/2024"], ["2023-02-27", "2023-02-28", "2023-02-29"]],
)
def test_a_date_unlike_the_others_is_an_error(values):
    with pytest.raises(DataError, match=f"line 4, column 'x': '{values[2]}' is not a date"):
        read(table(values))


def test_date_format_makes_dates_of_the_numbers_that_follow_it():
    found = read("d,n,iso\n20240131,201011,2024-01-31\n", date_format="%Y%m%d")
    assert found == {"d": [days(2024, 1, 31)], "n": [201011], "iso": [days(2024, 1, 31)]}
