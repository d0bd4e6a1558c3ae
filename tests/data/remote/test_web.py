"""Files on a web server, which also shows what is fetched and when."""

import gzip
import io
import pickle
import threading
import traceback

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import gramfit as gf
from gramfit.data.remote import file as remote_file

TABLE = pd.DataFrame(np.random.default_rng(0).normal(size=(60_000, 12)), columns=[*"xyabcdefghij"])
LINE = np.polyfit(TABLE.x, TABLE.y, 1)[::-1]
PARQUET = TABLE.to_parquet(row_group_size=20_000)
CSV = TABLE[["x", "y"]].to_csv(index=False).encode()


def written(write):
    write(buffer := io.BytesIO())
    return buffer.getvalue()


@pytest.fixture(autouse=True)
def _no_pauses(monkeypatch):
    monkeypatch.setattr(remote_file, "_PAUSES", (0, 0, 0))


@pytest.mark.parametrize("has_ranges", [True, False])
@pytest.mark.parametrize("kind", ["parquet", "csv", "gzip", "feather", "npy", "jsonl"])
def test_every_format_twice(web, kind, has_ranges):
    web.has_ranges, two = has_ranges, TABLE[["x", "y"]]
    web.files["/t"] = {
        "parquet": lambda: PARQUET,
        "csv": lambda: CSV,
        "gzip": lambda: gzip.compress(CSV, 1),
        "feather": lambda: written(two.to_feather),
        "npy": lambda: written(lambda file: np.save(file, two.to_records(index=False))),
        "jsonl": lambda: two.to_json(orient="records", lines=True, double_precision=15).encode(),
    }[kind]()
    model = gf.lm("y ~ x", f"{web.url}/t", cov="HC1")
    assert model.n == len(TABLE)
    assert_allclose(model.coef, LINE, rtol=1e-9)


def test_parquet_fetches_only_the_columns_in_use(web):
    web.files["/t"] = PARQUET
    gf.lm("y ~ x", f"{web.url}/t")
    assert sum(web.sent) < len(PARQUET) * 2 / 12 + 300_000


def test_requests_overlap(web):
    web.files["/t"], meeting = PARQUET, threading.Barrier(3, timeout=20)
    # Each of the three row groups' chunks of x waits for the other two.
    web.before_body = lambda body: len(body) > 150_000 and meeting.wait()
    assert gf.lm("x ~ 1", f"{web.url}/t").n == len(TABLE)
    assert not meeting.broken


@pytest.mark.parametrize("has_ranges", [True, False])
@pytest.mark.parametrize("content", [PARQUET, CSV], ids=["parquet", "csv"])
def test_a_dropped_connection_gives_every_row_or_an_error(web, content, has_ranges):
    web.files["/t"], web.drops, web.has_ranges = content, 3, has_ranges
    assert_allclose(gf.lm("y ~ x", f"{web.url}/t").coef, LINE)
    web.drops = 10**6
    with pytest.raises(gf.DataError, match="/t could not be read"):
        gf.lm("y ~ x", f"{web.url}/t")


def test_a_file_that_changes_is_an_error(web):
    web.files["/t"] = CSV

    def change(body):
        if sum(web.sent) > 1.5 * len(CSV):
            web.files["/t"] = CSV.replace(b"7", b"8")

    web.before_body = change
    with pytest.raises(gf.DataError, match="changed while it was being read"):
        gf.lm("y ~ x", f"{web.url}/t", cov="HC1")


def test_signatures_and_passwords_are_neither_saved_nor_shown(web, tmp_path):
    url = f"{web.url}/t?X-Amz-Signature=hush1234".replace("//", "//me:hush1234@")
    web.files["/t"] = CSV
    model = gf.lm("y ~ x", url, storage_options={"headers": {"X-Key": "hush1234"}})
    model.save(tmp_path / "m.json")
    assert model.accumulator().files == [f"{web.url}/t"]
    assert b"hush" not in (tmp_path / "m.json").read_bytes() + pickle.dumps(model)
    for status, content in ((403, CSV), (None, b""), (500, CSV), (None, b"x,y\n1,2\n3,4,5\n")):
        web.status, web.files["/t"] = status, content
        for call in (lambda: gf.lm("y ~ x", url), lambda: gf.load(url), lambda: model.save(url)):
            with pytest.raises(gf.DataError, match=f"{web.url}/t") as caught:
                call()
            assert "hush" not in "".join(traceback.format_exception(caught.value))
