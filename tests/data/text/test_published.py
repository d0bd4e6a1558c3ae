"""Files as they are published. Each holds the same five rows, whose line is 0.6 + 0.8 x."""

import gzip
import io
import tarfile

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose

import gramfit as gf

B = [(1, 1), (2, 3), (3, 2), (4, 5), (5, 4)]


def rows(pattern="{x},{y}"):
    return "".join(pattern.format(x=x, y=y) + "\n" for x, y in B)


def fit(text, formula="y ~ x", **options):
    return gf.lm(formula, io.BytesIO(text.encode()), **options)


def check(model, note, n=5):
    assert model.n == n
    assert_allclose(model.coef, [0.6, 0.8])
    assert note in " ".join(model.notes)


FOOTERS = [
    "\nSource: survey\n",
    "Source: survey",
    ",\nSource: survey,\nRounded,\n,\n",
    '\n"Source: a survey, by post"\nSee also the tables, maps, and so on\n',
    "\nSource: survey, wave two\n\n* provisional\n",
    "# written 2020-01-01\n",
    "(5 rows)\n",
]


@pytest.mark.parametrize("footer", FOOTERS)
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_notes_under_the_table(footer, line_end):
    check(fit(f"x,y\n{rows()}{footer}".replace("\n", line_end)), "under the table w")


@pytest.mark.parametrize("copies", [819, 1700, 52_428, 52_429, 110_000])
def test_notes_under_a_long_table_wherever_a_block_ends(copies, tmp_path):
    text = f"x,y\n{rows() * copies}\nSource: survey\n".encode()
    (path := tmp_path / "b.csv").write_bytes(text)
    for data in (path, io.BytesIO(gzip.compress(text, 1))):
        check(gf.lm("y ~ x", data), "was passed over: 'Source: survey'.", 5 * copies)


def test_the_notes_are_saved_and_merged(tmp_path):
    (path := tmp_path / "b.csv").write_text(f"x,y\n{rows()}\nSource: survey\n")
    total = gf.Accumulator("y ~ x").update(io.BytesIO(f"x,y\n{rows()}".encode()))
    total.merge(gf.Accumulator("y ~ x").update(path)).fit().save(tmp_path / "m.json")
    check(gf.load(tmp_path / "m.json"), "In b.csv, 1 line under the table", 10)


@pytest.mark.parametrize(
    "ending", ["6", "oops", "six,seven", "\n6", "\nSource: survey\n6,7\n", "\nTotal: all,oops,15\n"]
)
def test_what_could_be_a_row_is_not_passed_over(ending):
    with pytest.raises(gf.DataError, match=r"line [78]"):
        fit(f"x,y\n{rows()}{ending}")


def test_a_name_that_is_cut_short_and_a_quoted_last_field_are_no_notes():
    named = "g,x,y\n" + rows("a,{x},{y}")
    with pytest.raises(gf.DataError, match="expected 3 fields"):
        fit(f"{named}New York")
    assert fit("x,y,g\n" + rows("{x},{y},a") + '3,3,"a\n\nNote: b"\n').n == 6


@pytest.mark.parametrize(
    ("text", "formula", "note"),
    [
        ("x,y\nkg,s\n" + rows(), "y ~ x", "under the header was passed over: 'kg,s'"),
        ("x,y\n,$\n" + rows(), "y ~ x", "under the header"),
        ("x,y\n1/s,kg\n" + rows(), "y ~ x", "under the header"),
        ("x,y\n---,---\n" + rows(), "y ~ x", "under the header"),
        ("x,y\n,[°C]\n" + rows(), "y ~ x", "under the header"),
        ("x,y\n(m),(s)\n" + rows(), "y ~ x", "under the header"),
        ("g,x,y\nname,(kg),(s)\n" + rows("a{x},{x},{y}"), "y ~ x", "under the header"),
        ("x,y,g\nWeight,Time,Group\n" + rows("{x},{y},a"), "y ~ x", "under the header"),
        (
            "Price,x,y\nTicker,ACME,ACME\nDate,,\n" + rows("2020-01-0{x},{x},{y}"),
            "y ~ x",
            "2 lines",
        ),
        (
            '"Source","Survey",\n\n"Updated","2020-01-01",\n\n"Area","Code","2000","2001",\n'
            + rows('"a","b","{x}","{y}",'),
            "`2001` ~ `2000`",
            "2 lines above the header",
        ),
        (
            "Source,Survey,,\n,,,\nArea,Code,2000,2001\n" + rows("a,b,{x},{y}"),
            "`2001` ~ `2000`",
            "above",
        ),
        ("x,y\n" + rows() + "6,.a\n.z,7\n", "y ~ x", "2 dropped"),
    ],
)
def test_more_around_the_header(text, formula, note):
    check(fit(text, formula), note)


@pytest.mark.parametrize(
    "first",
    [
        *("a,oops,", "a,none yet,none yet", "a,kg,1"),
        *("a,12*,13*", "a,12[1],-13[2]", "a,$12k,$13m", "a,1-2,3-4", "a,-,-", "a,..,-"),
        *("Aruba,(D),(D)", "Aruba,(D),(S)", "Aruba,[x],[c]", "Aruba,(NA),", "Aruba,(s),(s)"),
        *("Aruba,m,m", "Aruba,(withheld),(withheld)", "a,withheld,unknown", ",(D),(S)"),
    ],
)
def test_a_mistyped_first_row_is_no_header(first):
    with pytest.raises(gf.DataError, match="line 2"):
        fit(f"g,x,y\n{first}\n" + rows("a,{x},{y}"))


@pytest.mark.parametrize("marks", [["(D)", "(D)"], ["[x]", "[c]"], ["withheld", "unknown"]])
def test_a_first_row_without_figures_is_a_row(marks):
    text = f"g,x,y\nAruba,{','.join(marks)}\n" + rows("country {x},{x},{y}")
    with pytest.raises(gf.DataError, match=r"line 2.*na_values"):
        fit(text)
    check(fit(text, na_values=marks), "1 dropped")


@pytest.mark.parametrize("last", ["(D),(D)", "*,*"])
def test_a_last_row_without_figures_is_no_note(last):
    with pytest.raises(gf.DataError, match=r"line 7.*na_values"):
        fit(f"x,y\n{rows()}{last}\n")


@pytest.mark.parametrize(
    ("texts", "numbers"),
    [
        (["$1.00", "($3.00)", "$ -", "-$2.50", "$(4.00)", "$.50"], [1, -3, 0, -2.5, -4, 0.5]),
        (["US$1,200.00", "US$3.00", "NA", "US$-5.00"], [1200, 3, np.nan, -5]),
        (["1,50 €", "1.200,00 €", "- €", "−3,00\xa0€"], [1.5, 1200, 0, -3]),
        (["12%", "0", "3.5%", "-1 %"], [12, 0, 3.5, -1]),
        (["3 kg", "4.5kg", "10 kg"], [3, 4.5, 10]),
        (["21.5°C", "-3.5°C", "0°C"], [21.5, -3.5, 0]),
        (["80 sq ft", "1,200.5 sq ft", "9 sq ft"], [80, 1200.5, 9]),
    ],
)
def test_one_unit_throughout_a_column(texts, numbers, tmp_path):
    frame = pd.DataFrame({"x": texts, "y": 1.0})
    frame.to_csv(path := tmp_path / "t.csv", index=False)
    for data in (path, frame):
        gf.lm("y ~ 0 + x", data).save(tmp_path / "m.json")
        model = gf.load(tmp_path / "m.json")
        assert_allclose(model.design(data)[:, 0], numbers)
        assert "taken as written" in " ".join(model.notes)
        assert model.design({"x": [7.0]}) == 7


@pytest.mark.parametrize(
    ("texts", "message"),
    [
        (["3 kg", "4 kg", "500 g"], "'500 g'.*not an amount in 'kg'"),
        (["12%", "3%", "0.04"], "'0.04'.*not an amount in '%'"),
        (["1.5", "2.5", "$3.00"], "'\\$3.00'.*not a plain number"),
        (["1.5", "2.5", "<0.5"], "'<0.5'.*a bound"),
        (["<1.5", "<2.5", "<0.5"], "'<1.5'.*a bound"),
        (["1.5D+03", "2.5D+03", "3.5D+03"], "'1.5D\\+03'.*not a plain number"),
        (["$1,200", "$3,400", "$5"], "decimal mark or a thousands"),
    ],
)
def test_amounts_that_are_refused(texts, message):
    frame = pd.DataFrame({"x": texts, "y": 1})
    for data in (io.BytesIO(frame.to_csv(index=False).encode()), frame):
        with pytest.raises(gf.DataError, match=message):
            gf.lm("y ~ x", data)


def test_later_rows_must_have_the_same_unit():
    pounds = "x,y\n" + rows("{x} lb,{y}")
    model = fit("x,y\n" + rows("{x} kg,{y}"))
    with pytest.raises(gf.DataError, match="not an amount in 'kg'"):
        model.predict(io.BytesIO(pounds.encode()))
    with pytest.raises(gf.DataError, match="unit of 'x'"):
        model.accumulator().merge(fit(pounds).accumulator())


@pytest.mark.parametrize("second", ["x,y\n7,1\n", "Costs\na,b,c\n" + "7,1,2\n" * 40])
def test_a_second_table_is_named_and_can_be_left_out(second):
    text = f"x,y\n{rows()}\n{second}"
    with pytest.raises(gf.DataError, match=r"second table.*n_rows="):
        fit(text)
    check(fit(text, n_rows=5), "5 rows used")
    check(fit(text, skip_footer=second.count("\n")), "5 rows used")


def test_the_end_of_a_long_file_and_of_later_ones(tmp_path):
    quoted = rows('{x},{y},"a\n""b"""') + "\n"
    text = f"x,y,g\n{quoted * 30_000}1,oops\n2,3,4,5\n"
    check(model := fit(text, n_rows=150_000), "150,000 rows", 150_000)
    check(fit(text, skip_footer=2), "150,000 rows", 150_000)
    assert model.accumulator().update(io.BytesIO(f"x,y\n{rows() * 30_001}".encode())).n == 300_005


def test_a_long_zstd_window():
    from gramfit.prediction.output import _ZSTD

    zstd = pytest.importorskip(_ZSTD)
    packer = zstd.ZstdCompressor()
    packed = bytearray(packer.compress(f"x,y\n{rows()}".encode()) + packer.flush())
    packed[5] = (31 - 10) << 3  # the window, as `zstd --long=31` declares it
    check(gf.lm("y ~ x", io.BytesIO(packed)), "5 rows used")


def test_other_formats_say_how_to_read_them(tmp_path):
    frame = pd.DataFrame(B, columns=["x", "y"])
    frame.to_csv(tmp_path / "b.csv", index=False)
    with tarfile.open(tmp_path / "b.tar.gz", "w:gz") as archive:
        archive.add(tmp_path / "b.csv", "b.csv")
    np.savez(tmp_path / "b.npz", **frame)
    frame.to_stata(tmp_path / "old.dta", version=114)
    frame.to_stata(tmp_path / "new.dta", version=118)
    (tmp_path / "b.sav").write_bytes(b"$FL2@(#) SPSS DATA FILE" + bytes(200))
    (tmp_path / "b.xpt").write_bytes(b"HEADER RECORD*******LIBRARY HEADER RECORD!!!!!!!")
    (tmp_path / "b.sas7bdat").write_bytes(bytes(12) + b"\xc2\xea\x81\x60" + bytes(200))
    advice = {
        "b.tar.gz": "tar -xf",
        "b.npz": "numpy.load",
        "old.dta": "read_stata",
        "new.dta": "read_stata",
    }
    advice |= {"b.sav": "read_spss", "b.xpt": "read_sas", "b.sas7bdat": "read_sas"}
    for name, way in advice.items():
        with pytest.raises(gf.DataError, match=way):
            gf.lm("y ~ x", tmp_path / name)
    check(gf.lm("y ~ x", dict(np.load(tmp_path / "b.npz"))), "5 rows")
    check(gf.lm("y ~ x", pd.read_stata(tmp_path / "new.dta")), "5 rows")


def test_duckdbs_own_types(tmp_path):
    table = f"FROM (VALUES {', '.join(map(str, B))}) t(x, y)"
    check(gf.lm("y ~ x", duckdb.sql(f"SELECT x::HUGEINT x, y::UHUGEINT y {table}")), "5 rows")
    days = duckdb.sql(f"SELECT to_days(x) + to_hours(12) x, y {table}")
    same = {"x": np.array([36 + 24 * day for day in range(5)], "m8[h]"), "y": [y for _, y in B]}
    assert_allclose(gf.lm("y ~ x", days).coef, gf.lm("y ~ x", same).coef)
    key = "('00000000-0000-0000-0000-00000000000' || x % 2)::UUID"
    keyed = duckdb.sql(f"SELECT {key} g, y {table}")
    keyed.to_parquet(path := str(tmp_path / "b.parquet"))
    for data in (keyed, path):
        model = gf.lm("y ~ g", data)
        assert model.names[1] == "g[T.00000000-0000-0000-0000-000000000001]"
        assert_allclose(model.coef, [4, 7 / 3 - 4])


def test_polars_128_bit_integers():
    keys = pl.Series([2**100 + x % 2 for x, _ in B], dtype=pl.Int128)
    frame = pl.DataFrame(B, ["x", "y"], orient="row").cast(pl.Int128).with_columns(g=keys)
    check(gf.lm("y ~ x", frame), "5 rows")
    assert_allclose(gf.lm("y ~ C(g)", frame).coef, [4, 7 / 3 - 4])


@pytest.mark.parametrize("kind", ["frame", "parquet", "ndjson"])
def test_n_rows_is_refused_where_all_the_rows_would_be_read(kind, tmp_path):
    data = frame = pl.DataFrame(B, schema=["x", "y"], orient="row")
    if kind != "frame":
        getattr(frame, f"write_{kind}")(data := tmp_path / "rows")
    with pytest.raises(gf.DataError, match="n_rows applies only to text files"):
        gf.lm("y ~ x", data, n_rows=3)


def test_n_rows_is_refused_for_arrays():
    rows = np.array(B, float)
    x, y = rows[:, :1], rows[:, 1]
    for fit_first_rows in (
        lambda: gf.fit(x, y, n_rows=3),
        lambda: gf.lm("x1 ~ x0", rows, n_rows=3),
        lambda: gf.Accumulator().update(x, y).update(x, y, n_rows=3),
    ):
        with pytest.raises(gf.DataError, match="n_rows applies only to text files"):
            fit_first_rows()


@pytest.mark.parametrize("price", ["{} €", "R$ {}"])
def test_a_point_in_a_price_may_mark_thousands(price, tmp_path):
    rents = [price.format(each) for each in ("950", "1.200", "1.450", "700")]
    rows = {"rent": rents, "y": [950, 1200, 1450, 700], "area": [54.5, 71.25, 80.5, 40.5]}
    pd.DataFrame(rows).to_csv(path := tmp_path / "rents.csv", index=False)
    for data in (path, rows):
        with pytest.raises(gf.DataError, match="thousands separator"):
            gf.lm("y ~ rent", data)
        assert gf.lm("y ~ rent", data, decimal=",").coef == pytest.approx([0, 1], abs=1e-9)
    rows["rent"] = [price.format(each) for each in ("9.50", "1.200", "1.450", "7")]
    assert gf.lm("rent ~ 1", rows).coef == pytest.approx([19.15 / 4])
