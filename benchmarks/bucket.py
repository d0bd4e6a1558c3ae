"""Times fits of objects in an S3 server of your own, beside polars and NumPy."""

import argparse
import uuid
from functools import partial

import numpy as np
import polars as pl
import s3fs

import gramfit as gf

from . import tables, timing

COLUMNS, ROWS = 16, 4_000_000


def with_polars(scan, url, names, keys):
    count = sums = products = 0
    for batch in scan(url, storage_options=keys).select(*names, "y").collect_batches():
        matrix = batch.to_numpy()
        count += len(matrix)
        sums += np.ones(len(matrix)) @ matrix
        products += matrix.T @ matrix
    centred = products - np.outer(sums / count, sums)
    return np.linalg.solve(centred[:-1, :-1], centred[-1, :-1])


def with_gramfit(url, names, keys):
    return gf.lm(f"y ~ {' + '.join(names)}", url, storage_options=keys, progress=False).coef[1:]


def upload(store, bucket):
    values = np.random.default_rng(0).normal(size=(ROWS, COLUMNS + 1))
    frame = pl.DataFrame(values, [*(f"x{j}" for j in range(COLUMNS)), "y"])
    for folder, count in (("one", 1), ("many", 200)):
        for number, part in enumerate(frame.iter_slices(ROWS // count)):
            with store.open(f"{bucket}/{folder}/{number:03}.parquet", "wb") as file:
                part.write_parquet(file, compression="snappy")
    with store.open(f"{bucket}/text/0.csv", "wb") as file:
        frame.write_csv(file, float_precision=4)


def main():
    parser = argparse.ArgumentParser("python -m benchmarks.bucket", description=__doc__)
    parser.add_argument("endpoint", help="such as http://127.0.0.1:8333; it gets 1.6 GB")
    endpoint = parser.parse_args().endpoint
    ours = {"key": "dummy", "secret": "dummy", "endpoint_url": endpoint}
    theirs = {
        "aws_access_key_id": "dummy",
        "aws_secret_access_key": "dummy",
        "aws_endpoint_url": endpoint,
        "aws_region": "us-east-1",
        "aws_allow_http": "true",
    }
    store, bucket = s3fs.S3FileSystem(**ours), f"gramfit-{uuid.uuid4().hex}"
    store.mkdir(bucket)
    try:
        upload(store, bucket)
        print("| Objects | gramfit | polars | Times as fast |\n|---|--:|--:|--:|")
        for label, pattern, scan, width in (
            ("One Parquet file", "one/*.parquet", pl.scan_parquet, COLUMNS),
            ("The same, 3 of its 17 columns", "one/*.parquet", pl.scan_parquet, 2),
            ("200 Parquet files", "many/*.parquet", pl.scan_parquet, COLUMNS),
            ("One CSV file", "text/*.csv", pl.scan_csv, COLUMNS),
        ):
            url, names = f"s3://{bucket}/{pattern}", [f"x{j}" for j in range(width)]
            calls = {
                "gramfit": partial(with_gramfit, url, names, ours),
                "polars": partial(with_polars, scan, url, names, theirs),
            }
            np.testing.assert_allclose(calls["gramfit"](), calls["polars"](), rtol=1e-6)
            own, peer = timing.in_turns(calls, budget=1, rounds=1).values()
            cells = label, tables.duration(own), tables.duration(peer), f"{peer / own:.2f}"
            print(f"| {' | '.join(cells)} |", flush=True)
    finally:
        store.rm(bucket, recursive=True)


if __name__ == "__main__":
    main()
