"""Times gramfit beside its peers, and checks that the answers agree."""

import argparse
import json
import random
import re
import sys
import tempfile
from pathlib import Path

import gramfit as gf

from . import contest, machine, tables
from .case import Bench
from .cases import (
    arrays,
    covariances,
    features,
    files,
    instruments,
    interfaces,
    lasso,
    models,
    panels,
    random_shapes,
    results,
    rolling,
    scaling,
)

SECTIONS = (
    arrays,
    files,
    features,
    lasso,
    rolling,
    models,
    results,
    scaling,
    panels,
    instruments,
    covariances,
    interfaces,
    random_shapes,
)
LINE = "{:<56} {:>8}  {:<30} {:>8} {:>8} {:>8} {:>8}"


def parse_arguments():
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("pattern", nargs="?", default="", help="a regular expression on case names")
    parser.add_argument("--quick", action="store_true", help="1/100 of the rows")
    parser.add_argument("--list", action="store_true", help="print the names of the cases")
    parser.add_argument("--seed", type=int, default=random.randrange(10_000), help="of the shapes")
    parser.add_argument("--json", type=Path, help="save the results, for benchmarks.report")
    parser.add_argument("--folder", help="where to make 3 GB of scratch files")
    return parser.parse_args()


def run(cases, bench, path):
    """Saves after each case, so that a run that is stopped keeps what it has."""
    hardware = machine.describe() | machine.limits(bench)
    print(f"{tables.hardware(hardware)} Seed {bench.seed}.\n\n{LINE.format(*tables.HEADINGS)}")
    results, refused = [], []
    document = {"machine": hardware, "seed": bench.seed, "quick": bench.quick}
    document |= {"results": results, "refused": refused}
    for case in cases:
        try:
            result = contest.run(case, hardware, budget=0.02 if bench.quick else 0.8)
        except gf.DataError as error:
            print(f"{case.name} was refused: {error}", flush=True)
            refused.append(case.name)
            continue
        print(LINE.format(*tables.cells(result)), flush=True)
        for peer, difference in result["disagreements"].items():
            print(f"    WRONG: the answer differs from that of {peer} by {difference}")
        results.append(result)
        if path:
            path.write_text(json.dumps(document, indent=1) + "\n")
    return document


def main():
    flags = parse_arguments()
    with tempfile.TemporaryDirectory(dir=flags.folder) as folder:
        bench = Bench(Path(folder).resolve(), flags.quick, flags.seed)
        cases = [case for section in SECTIONS for case in section.cases(bench)]
        cases = [case for case in cases if re.search(flags.pattern, case.name, re.IGNORECASE)]
        if not cases:
            return f"No case matches {flags.pattern!r}. --list prints their names."
        if flags.list:
            print(*(case.name for case in cases), sep="\n")
            return 0
        document = run(cases, bench, flags.json)
    results = document["results"]
    wrong = sum(bool(result["disagreements"]) for result in results)
    refused = len(document["refused"])
    print(f"\n{len(results)} cases, {wrong} in disagreement, {refused} more refused")
    return int(wrong + refused > 0)


sys.exit(main())
