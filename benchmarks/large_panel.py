"""Fits a file of 1M workers and 50,000 firms in 5M pairs, and shows the time and peak memory."""

import argparse
import tempfile
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

import gramfit as gf

from . import memory, tables, timing

WORKERS, FIRMS, PAIRS = 1_000_000, 50_000, 5_000_000
FORMULA = "y ~ x + fixed | worker + firm"


def write_panel(path, rows):
    """Rows come in no order. The slope of `x` is 2, and the effects determine `fixed`."""
    random = np.random.default_rng(0)
    workers = np.arange(PAIRS, dtype=np.int32) % WORKERS
    firms = random.integers(FIRMS, size=PAIRS, dtype=np.int32)
    effects = random.standard_normal(WORKERS)[workers] + random.standard_normal(FIRMS)[firms]

    def block():
        pairs = random.integers(PAIRS, size=1_000_000)
        fixed = effects[pairs]
        x = fixed + random.random(len(pairs))
        y = 2 * x - fixed + random.random(len(pairs))
        return pa.table(
            {"y": y, "x": x, "fixed": fixed, "worker": workers[pairs], "firm": firms[pairs]}
        )

    with pq.ParquetWriter(path, block().schema, compression="none", use_dictionary=False) as writer:
        for _ in range(rows // 1_000_000):
            writer.write_table(block())


def main():
    parser = argparse.ArgumentParser("python -m benchmarks.large_panel", description=__doc__)
    parser.add_argument("--rows", type=int, default=100_000_000)
    parser.add_argument("--folder", help="where to make a file of 32 bytes a row")
    flags = parser.parse_args()
    with tempfile.TemporaryDirectory(dir=flags.folder) as folder:
        path = Path(folder, "panel.parquet")
        write_panel(path, flags.rows)
        seconds, model = timing.once(lambda: gf.lm(FORMULA, path, progress=False))
        if model.aliased != ["fixed"] or abs(model.coef[0] - 2) > 5 * model.se[0]:
            raise SystemExit(f"The fit is wrong:\n{model.summary()}")
        print(f"{model.n:,} rows in {tables.duration(seconds)}")
        for name, more in (("classical", []), ("clustered", ["--cluster", "worker"])):
            peak = memory.of_command(["fit", FORMULA, path, *more])
            print(f"{name} errors: {peak / 1e6:.0f} MB")


if __name__ == "__main__":
    main()
