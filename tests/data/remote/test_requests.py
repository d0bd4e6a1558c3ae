"""Which requests a fit makes of S3, and what becomes of those that fail."""

import traceback

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import gramfit as gf
from gramfit.data.remote import file as remote_file

TABLE = pd.DataFrame(np.random.default_rng(0).normal(size=(20_000, 12)), columns=[*"xyabcdefghij"])
PARQUET = TABLE.to_parquet()
LINE = np.polyfit(TABLE.x, TABLE.y, 1)[::-1]


@pytest.fixture
def folder(bucket):
    for number in range(3):
        bucket.put(f"t/{number}.parquet", PARQUET)
    return f"{bucket.url}/t/*"


def test_an_object_whose_columns_are_all_used_takes_one_request(folder, keys, ranges):
    model = gf.lm("y ~ .", folder, storage_options=keys)
    X = np.c_[np.ones(len(TABLE)), TABLE.drop(columns="y")]
    assert_allclose(model.coef, np.linalg.lstsq(X, TABLE.y)[0])
    for name in ("1.parquet", "2.parquet"):
        assert [each.size for each in ranges.seen if each.name == name] == [len(PARQUET)]


def test_unused_columns_of_later_objects_are_not_fetched(folder, keys, ranges):
    assert_allclose(gf.lm("y ~ x", folder, storage_options=keys).coef, LINE)
    assert sum(each.size for each in ranges.seen) < 3 * (len(PARQUET) * 2 / 12 + 300_000)


def test_a_lost_connection_is_tried_again(folder, keys, ranges):
    ranges.fault = lambda request: request is [*ranges.seen, None, None][2] and "cut"
    model = gf.lm("y ~ x", folder, storage_options=keys)
    assert model.n == 3 * len(TABLE)
    assert_allclose(model.coef, LINE)


def test_a_refusal_shows_no_signature(folder, keys, ranges, monkeypatch):
    monkeypatch.setattr(remote_file, "_PAUSES", ())
    ranges.fault = lambda request: request.name == "1.parquet" and "refused"
    with pytest.raises(gf.DataError, match=r"1\.parquet could not be read") as caught:
        gf.lm("y ~ x", folder, storage_options=keys)
    shown = "".join(traceback.format_exception(caught.value))
    assert "Signature" not in shown
    assert "dummy" not in shown


def test_an_object_that_changes_between_passes(folder, bucket, keys, ranges):
    other = TABLE[::-1].to_parquet()

    def change(request):
        if sum(each.name == "0.parquet" for each in ranges.seen) == 4:
            bucket.put("t/2.parquet", other)

    ranges.fault = change
    with pytest.raises(gf.DataError, match=r"2\.parquet changed"):
        gf.lm("y ~ x", folder, storage_options=keys, cov="HC3")
