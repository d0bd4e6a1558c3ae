"""Shows that time is linear in a file's size and memory is flat, and what each thread adds."""

import argparse
import os
import shutil
import tempfile
from functools import partial
from pathlib import Path

import pyarrow.parquet as pq

import gramfit as gf

from . import data, machine, memory, tables, timing
from .case import coefficients, shape_name

COLUMNS = 16
FORMULA = data.formula(COLUMNS)


def write_csv(path, block, size):
    """Repeats the block until the file has `size` bytes, and returns the count of rows."""
    text = block.write_csv(include_header=False, float_precision=4).encode()
    copies = max(1, round(size / len(text)))
    with path.open("wb") as file:
        block.clear().write_csv(file)
        file.writelines([text] * copies)
    return copies * len(block)


def write_parquet(path, block, size):
    table = block.to_arrow()
    copies = max(1, round(size / table.nbytes))
    with pq.ParquetWriter(path, table.schema, use_dictionary=False) as writer:
        for _ in range(copies):
            writer.write_table(table)
    return copies * len(block)


def by_size(folder, block, gigabytes):
    for name, write in (("CSV", write_csv), ("Parquet", write_parquet)):
        path = folder / f"table.{name.lower()}"
        for size in gigabytes:
            rows = write(path, block, size * 1e9)
            os.sync()
            _, model = timing.once(partial(gf.lm, FORMULA, path, progress=False))
            if model.n != rows:
                raise SystemExit(f"{rows} rows were written, but {model.n} were fitted")
            seconds, _ = timing.once(partial(_fit_file, path))
            yield [
                f"{name}, {path.stat().st_size / 1e9:.3g} GB",
                f"{rows:,}",
                tables.duration(seconds),
                f"{seconds / rows * 1e9:.1f} ns",
                f"{memory.of_command(['fit', FORMULA, path]) / 1e6:.0f} MB",
            ]
            path.unlink()


def by_threads(folder, block, size, counts):
    def row(name, fit):
        times = [timing.best(partial(fit, threads=count), budget=size / 1e9) for count in counts]
        return [name, *(f"{tables.duration(time)} ({times[0] / time:.2f}×)" for time in times)]

    for columns in (8, 32, 128, 512):
        X, y = data.regression(max(int(size / 8 / columns), 2 * columns), columns)
        yield row(shape_name(*X.shape), partial(_fit_arrays, X, y))
    path = folder / "table.csv"
    write_csv(path, block, size)
    os.sync()
    yield row("CSV", partial(_fit_file, path))


def _fit_arrays(X, y, threads):
    return coefficients(gf.fit(X, y, threads=threads))


def _fit_file(path, **options):
    return coefficients(gf.lm(FORMULA, path, progress=False, **options))


def main():
    parser = argparse.ArgumentParser("python -m benchmarks.scale", description=__doc__)
    parser.add_argument("gigabytes", nargs="*", type=float, default=[1, 3, 10])
    parser.add_argument("--folder", help="where to make the files, one at a time")
    flags = parser.parse_args()
    block = data.frame(*data.regression(100_000, COLUMNS))
    counts = sorted({min(2**power, machine.THREADS) for power in range(10)})
    with tempfile.TemporaryDirectory(dir=flags.folder) as name:
        folder = Path(name).resolve()
        if shutil.disk_usage(folder).free < 1.1e9 * max(flags.gigabytes):
            parser.error(f"{folder.parent} has too little room. Choose another with --folder.")
        headings = ["File", "Rows", "Time", "For each row", "Peak memory"]
        print(tables.markdown(headings, by_size(folder, block, flags.gigabytes)), end="\n\n")
        size = 1e9 * min(0.5, *flags.gigabytes)
        headings = ["Threads", *map(str, counts)]
        print(tables.markdown(headings, by_threads(folder, block, size, counts)))


if __name__ == "__main__":
    main()
