"""Files as people save them read as the clean file does."""

import json

import pytest

from gramfit import DataError
from text_files import B, open_text, read

CLEAN = "g,x,y\na,1.5,10\nb,2,-20.25\nc,3.5,30\na,4,40\n"
TABLE = {"g": ["a", "b", "c", "a"], "x": [1.5, 2, 3.5, 4], "y": [10, -20.25, 30, 40]}
BODY = CLEAN.partition("\n")[2]

SAME = {
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "pipes": CLEAN.replace(",", "|"),
    "fenced pipes": "".join(f"| {line.replace(',', ' | ')} |\n" for line in CLEAN.split()),
    "spaces": CLEAN.replace(",", " "),
    "aligned": "  g    x      y\n  a  1.5     10 \n  b    2 -20.25\n  c 3.5\t30\na 4 40  \r\n",
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "decimal commas and spaces": CLEAN.replace(",", " ").replace(".", ","),
    "quoted decimal commas": 'g,x,y\na,"1,5",10\nb,2,"-20,25"\nc,"3,5",30\na,4,40\n',
    "byte order mark": "\ufeff" + CLEAN,
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "CRCRLF": CLEAN.replace("\n", "\r\r\n"),
    "no final line end": CLEAN.strip(),
    "blank lines": "\n \n" + CLEAN.replace("\n", "\n\n  \n"),
    "empty rows": ",,\n" + CLEAN.replace("\n", '\n,,\n"",,\n') + ",,\n" * 300,
    "padding": CLEAN.replace(",", " ,  ").replace("\n", " \n "),
    "a space after each comma": CLEAN.replace(",", ", "),
    "all quoted": "".join('"' + line.replace(",", '","') + '"\n' for line in CLEAN.split()),
    "padded quotes": "".join(' "' + line.replace(",", '" , "') + '"\n' for line in CLEAN.split()),
    "trailing separators": CLEAN.replace("\n", ",,\n"),
    "trailing separators in rows": "g,x,y\n" + BODY.replace("\n", ",\n"),
    "a trailing separator in the header": "g,x,y,\n" + BODY,
    "an empty first column": "".join(f",{line}\n" for line in CLEAN.split()),
    "a title": "Sales by region\n" + CLEAN,
    "a title with separators": "Sales, costs, and more; 2024\n" + CLEAN,
    "a spreadsheet's title": "Sales,,\nYear,2024,\n,,\n" + CLEAN,
    "details above": "Station,Oslo\nHeight,94\nRead,2024-01-31\n\n" + CLEAN,
    "a title above spaces": "Sales by region\n" + CLEAN.replace(",", " "),
    "a long title block": "Some words\n" * 150 + CLEAN,
    "comments": '# made by "hand, 1,2,3\n#\n' * 3000 + CLEAN,
    "a header in a comment": "# saved today\n# " + CLEAN.replace(",", " "),
    "a separator hint": "sep=;\n" + CLEAN.replace(",", ";"),
}


@pytest.mark.parametrize("text", SAME.values(), ids=SAME)
def test_the_same_table(text):
    assert read(text) == TABLE


@pytest.mark.parametrize(
    "text",
    [
        ",x,y\n0,1,1\n1,2,3\n2,3,2\n3,4,5\n4,5,4\n",
        '"x" "y"\n"1" 1 1\n"2" 2 3\n"3" 3 2\n"4" 4 5\n"5" 5 4\n',
        "   x  y\n0  1  1\n1  2  3\n2  3  2\n3  4  5\n4  5  4\n",
    ],
)
def test_an_unnamed_first_column_is_an_index(text):
    assert [column.is_index for column in open_text(text).columns()] == [True, False, False]
    assert {name: values for name, values in read(text).items() if name} == B


@pytest.mark.parametrize(
    ("text", "table"),
    [
        ("1,2\n3,4\n", {"x0": [1, 3], "x1": [2, 4]}),
        ("0,1\n1,2.5\n", {"x0": [0, 1], "x1": [1, 2.5]}),
        ("a,2\nb,4\n", {"x0": ["a", "b"], "x1": [2, 4]}),
        ("NA,\n3,4\n", {"x0": [None, 3], "x1": [None, 4]}),
        ("a,\nb,4\nc,5\n", {"x0": ["a", "b", "c"], "x1": [None, 4, 5]}),
        ("#N/A,2\n3,4\n", {"x0": [None, 3], "x1": [2, 4]}),
        ("1,5;2\n3,5;4\n", {"x0": [1.5, 3.5], "x1": [2, 4]}),
        ("Readings\n1 2\n3 4\n", {"x0": [1, 3], "x1": [2, 4]}),
        (".5   150000\n1.5  300000\n", {"x0": [0.5, 1.5], "x1": [150_000, 300_000]}),
        ("1970-01-02 12:00:00,1\n1970-01-03 00:00:00,2\n", {"x0": [1.5, 2], "x1": [1, 2]}),
        ("t\n1970-01-02 12:00:00\n", {"t": [1.5]}),
        ("1.5\n2\n", {"x0": [1.5, 2]}),
        ("y\n1,5\n2,5\n", {"y": [1.5, 2.5]}),
        ("unit price\n1\n2\n", {"unit price": [1, 2]}),
        ("city\nNew York\nSan Jose\n", {"city": ["New York", "San Jose"]}),
        ('y\n1\n""\n\n2\n', {"y": [1, None, 2]}),
        ("a,b\nu,v\nw,z\n", {"a": ["u", "w"], "b": ["v", "z"]}),
        ("year,inf\n1,2\n", {"year": [1], "inf": [2]}),
        ("y,1,2\n4,5,6\n", {"y": [4], "1": [5], "2": [6]}),
        ("0,1\n0.5,2.5\n", {"0": [0.5], "1": [2.5]}),
        ("land,2019,2020\nNO,5,6\n", {"land": ["NO"], "2019": [5], "2020": [6]}),
        ("# of rooms,y\n1,2\n", {"# of rooms": [1], "y": [2]}),
        ("#\tx\ty\n1\t2\n", {"x": [1], "y": [2]}),
        ("#,y\n1,2\n", {"#": [1], "y": [2]}),
        ("#,g\n1,a\n2,b\n", {"#": [1, 2], "g": ["a", "b"]}),
        ("x,,y\n1,2,3\n", {"x": [1], "x1": [2], "y": [3]}),
        ("x,y\n", {"x": [], "y": []}),
        ('size,y\n5" pipe,1\n7" pipe,2\n', {"size": ['5" pipe', '7" pipe'], "y": [1, 2]}),
        ('"a\nb",y\n1,2\n', {"a\nb": [1], "y": [2]}),
        ("a, b;y\n1;2\n", {"a, b": [1], "y": [2]}),
        ("x\ty\n\t1\n2\t\n", {"x": [None, 2], "y": [1, None]}),
    ],
)
def test_headers_and_their_absence(text, table):
    assert read(text) == table


def test_options_overrule_the_guesses():
    assert read("1,2\n3,4\n", header=True) == {"1": [3], "2": [4]}
    assert read("a,b\nc,d\n", header=False) == {"x0": ["a", "c"], "x1": ["b", "d"]}
    assert read('u,v\n"\nx,y\n1,2\n', skip_rows=2) == {"x": [1], "y": [2]}
    assert read("x:y\n1:2\n", sep=":") == read("x\ty\n1\t2\n", sep="\\t") == {"x": [1], "y": [2]}


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-le", "utf-32", "utf-8-sig"])
def test_other_encodings_are_read_when_named(encoding):
    text = "größe;stadt\r\n1,5;Köln\r\n2;Åre\r\n".encode(encoding)
    assert read(text, encoding=encoding) == {"größe": [1.5, 2], "stadt": ["Köln", "Åre"]}
    if encoding != "utf-8-sig":
        with pytest.raises(DataError, match="encoding="):
            read(text)


@pytest.mark.parametrize(
    "option",
    [
        {"sep": "::"},
        {"sep": '"'},
        {"sep": "é"},
        {"decimal": ";"},
        {"thousands": "1"},
        {"thousands": ",", "decimal": ","},
        {"header": 0},
        {"skip_rows": -1},
        {"na_values": {"x": ["-"]}},
        {"date_format": "dd/mm/yyyy"},
        {"encoding": "hex"},
    ],
)
def test_a_bad_option_is_named(option):
    with pytest.raises(DataError, match=next(iter(option))):
        read(CLEAN, **option)


def test_csv_spectrum(shared_data):
    paths = sorted((shared_data / "csv-spectrum" / "csvs").glob("*.csv"))
    assert len(paths) == 11
    for path in paths:
        expected = json.loads((path.parents[1] / "json" / f"{path.stem}.json").read_bytes())
        columns = read(path, role="verbatim")
        rows = zip(*columns.values(), strict=True)
        found = [dict(zip(columns, [value or "" for value in row], strict=True)) for row in rows]
        assert found == expected, path.name
