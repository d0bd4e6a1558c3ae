"""Shapes drawn anew for each seed, so that tuning cannot favour the fixed ones."""

import random
import shutil
from functools import partial
from itertools import pairwise

import numpy as np
import polars as pl

import gramfit as gf

from .. import data, peers
from ..case import Case, Job, coefficients, shape_name
from . import arrays, files

ARRAY_CELLS, FILE_CELLS = 30_000_000, 12_000_000


def cases(bench):
    draw = random.Random(bench.seed)

    def case(name, prepare, *arguments, widths, cells=ARRAY_CELLS):
        columns = round(widths[0] * (widths[1] / widths[0]) ** draw.random()) | 1
        rows = max(int(cells * draw.uniform(0.7, 1.3)) // (columns + 1), 10 * columns)
        return Case(
            f"random shapes/{shape_name(rows, columns)}{name and ', '}{name}",
            partial(prepare, bench.rows(rows, at_least=3 * columns), columns, *arguments),
        )

    for widths in pairwise([1, 4, 12, 40, 120, 400, 1000, 1999]):
        yield case("", arrays.plain, widths=widths)
    for cells in (30_000, 300_000, 3_000_000):
        for widths in ((1, 6), (7, 300 if cells > 30_000 else 40)):
            yield case("mid-sized", arrays.plain, widths=widths, cells=cells)
    for layout in ("Fortran order", "float32", "int32", "weights"):
        yield case(layout, arrays.laid_out, layout, widths=(1, 300))
    yield case("correlated", arrays.usual, "correlations 0.9", widths=(2, 300))
    yield case("5% of rows missing", missing, widths=(1, 100))
    step = draw.choice([10, 30, 100, 300, 1000])
    yield case(f"updates of {step} rows", updates, step, widths=(2, 30), cells=200_000)

    path = bench.folder / "table.csv"
    for name, write in TEXT_FILES.items():
        yield case(name, _written, write, path, widths=(3, 40), cells=FILE_CELLS)


def missing(rows, columns):
    X, y = data.regression(rows, columns)
    X, holes = X.copy(), np.flatnonzero(data.codes(rows, 20) == 0)
    X[holes, holes % columns] = np.nan

    def theirs():
        complete = ~np.isnan(X @ np.ones(columns) + y)
        return peers.normal_equations(X.compress(complete, axis=0), y[complete])

    job = arrays.fit_job(X, y, {"NumPy normal equations": theirs})
    job.ours = lambda: coefficients(gf.fit(X, y, missing="drop"))
    return job


def updates(rows, columns, step):
    X, y = data.regression(rows, columns)
    pieces = [(X[start : start + step], y[start : start + step]) for start in range(0, rows, step)]

    def ours():
        total = gf.Accumulator()
        for piece in pieces:
            total.update(*piece)
        return coefficients(total.fit())

    return Job(ours, {"NumPy normal equations": lambda: peers.streamed(pieces)})


def _written(rows, columns, write, path):
    return write(data.frame(*data.regression(rows, columns)), path, columns)


def with_text(table, path, columns):
    notes = pl.Series(["paid in full", 'the "old" mill, by the river', "see\nabove", "Zürich"])
    table = table.with_columns(note=notes.gather(data.codes(len(table), len(notes))))
    return files.csv(table, path, columns, float_precision=4)


def mostly_unused(table, path, columns):
    return files.csv(table, path, max(1, columns // 8), float_precision=4)


def many_files(table, path, columns):
    folder = path.with_name("parts")
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    for number, part in enumerate(table.iter_slices(-(-len(table) // 500))):
        part.write_csv(folder / f"{number}.csv", float_precision=4)
    pattern = folder / "*.csv"
    return files.file_job(pattern, peers.csv(pattern, columns), data.formula(columns))


TEXT_FILES = {
    "CSV with text": with_text,
    "CSV, all quoted": partial(files.csv, float_precision=4, quote_style="always"),
    "CSV, exponents": partial(files.csv, float_precision=6, float_scientific=True),
    "CSV, mostly unused": mostly_unused,
    "CSV, gzip": files.gzip,
    "500 CSV files": many_files,
}
