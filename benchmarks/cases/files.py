"""`gf.lm` on each kind of source. Files are in the page cache."""

import os
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import duckdb
import numpy as np
import polars as pl
import pyarrow.parquet as pq
from isal import igzip

import gramfit as gf

from .. import data, peers
from ..case import Case, Job, coefficients

ROWS, COLUMNS = 3_000_000, 16
FORMULA = data.formula(COLUMNS)


def cases(bench):
    def case(name, prepare, file, rows=ROWS, **options):
        def job():
            table = data.frame(*data.regression(bench.rows(rows), COLUMNS))
            return prepare(table, bench.folder / file, **options)

        return Case(name, job)

    yield case("files/CSV, 4 decimals", csv, "table.csv", float_precision=4)
    yield case("files/CSV, 17 digits", csv, "table.csv")
    yield case("files/Parquet, snappy", parquet, "table.parquet", compression="snappy")
    yield case("files/Parquet, zstd", parquet, "table.parquet", compression="zstd")
    yield case("files/Arrow IPC", ipc, "table.arrow")
    yield case("files/npy", npy, "table.npy")
    for name, prepare in (("pandas", pandas), ("polars", polars), ("DuckDB", query)):
        yield case(f"frames/{name}", partial(_in_memory, prepare), "")
    yield case("files/CSV, gzip, 500k rows", gzip, "table.csv", rows=500_000)


def file_job(path, rivals, formula=FORMULA, decoding=None):
    os.sync()  # or the kernel would write the new file out during a timing
    return Job(
        lambda: coefficients(gf.lm(formula, path)),
        rivals,
        bytes_read=sum(file.stat().st_size for file in path.parent.glob(path.name)),
        decoding=decoding,
        command=["fit", formula, path],
    )


def csv(table, path, columns=COLUMNS, **options):
    table.write_csv(path, **options)
    return file_job(path, peers.csv(path, columns), data.formula(columns))


def gzip(table, path, columns=COLUMNS):
    table.write_csv(path, float_precision=4)
    packed = data.gzipped(path)
    return file_job(
        packed, peers.csv(packed, columns), data.formula(columns), partial(_inflate, packed)
    )


def _inflate(path):
    """A gzip stream can only be inflated from its start, and so on one thread."""
    with igzip.open(path) as text:
        while text.read(1 << 20):
            pass


def parquet(table, path, compression):
    table.write_parquet(path, compression=compression)
    return file_job(path, _scanning(pl.scan_parquet, path), decoding=partial(_decode, path))


def _decode(path):
    """Each thread decodes whole row groups, and drops them."""
    metadata = pq.read_metadata(path)

    def decode_group(group):
        file = pq.ParquetFile(path, metadata=metadata, pre_buffer=False, buffer_size=1 << 16)
        file.read_row_group(group, use_threads=False)

    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as threads:
        list(threads.map(decode_group, range(metadata.num_row_groups)))


def ipc(table, path):
    table.write_ipc(path)
    return file_job(path, _scanning(pl.scan_ipc, path))


def npy(table, path):
    np.save(path, table.to_numpy(order="c"))
    rivals = {"NumPy on a memory map": lambda: peers.from_matrices([np.load(path, mmap_mode="r")])}
    return file_job(path, rivals, f"x{COLUMNS} ~ .")


def pandas(table):
    frame = table.to_pandas()
    return lambda: frame, {"pandas + NumPy": lambda: peers.from_matrices([frame.to_numpy()])}


def polars(table):
    return lambda: table, {
        "polars + NumPy": lambda: peers.from_matrices([table.to_numpy()]),
        "polars-ds": lambda: peers.polars_ds_frame(table, COLUMNS),
    }


def query(table):
    database = duckdb.connect()
    database.from_arrow(table.to_arrow()).create("sales")

    def batches():
        reader = database.table("sales").to_arrow_reader(100_000)
        return peers.from_matrices(batch.to_tensor(row_major=False).to_numpy() for batch in reader)

    return lambda: database.table("sales"), {"DuckDB + NumPy": batches}


def _scanning(scan, path):
    return {"polars + NumPy": lambda: peers.polars_batches(scan(path), COLUMNS)}


def _in_memory(prepare, table, _path):
    source, rivals = prepare(table)
    return Job(
        lambda: coefficients(gf.lm(FORMULA, source())), rivals, bytes_read=table.estimated_size()
    )
