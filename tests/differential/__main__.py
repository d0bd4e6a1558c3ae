"""The long run. `scripts/differential --help` describes it."""

import argparse
import os
import sys
import tempfile
from collections import Counter
from pathlib import Path

from differential import peer
from differential.cases import draw_case
from differential.comparison import check
from differential.panels.cases import draw_panel
from differential.panels.comparison import check_panel


def _seeds(text):
    first, _, end = text.rpartition(":")
    return range(int(first or 0), int(end))


def _parse():
    parser = argparse.ArgumentParser(
        prog="scripts/differential", description="Compares random fits with exact arithmetic."
    )
    parser.add_argument(
        "seeds", nargs="?", type=_seeds, default="1000", help="a count, or FIRST:END without END"
    )
    parser.add_argument("--seed", type=int, help="run one seed, and show every difference")
    series = parser.add_mutually_exclusive_group()
    series.add_argument(
        "--panels", action="store_true", help="absorbed effects, instruments and dependent errors"
    )
    series.add_argument("--r", action="store_true", help="also compare R with the exact answers")
    return parser.parse_args()


def _print_tally(title, tally):
    print(f"\n{title}")
    for name, count in sorted(tally.items()):
        print(f"{count:7,}  {name}")


def main():
    arguments = _parse()
    is_single = arguments.seed is not None
    seeds = [arguments.seed] if is_single else arguments.seeds
    reached, limits, failed, for_r = Counter(), Counter(), set(), []

    draw, compare = (draw_panel, check_panel) if arguments.panels else (draw_case, check)
    flags = " --r" * arguments.r + " --panels" * arguments.panels

    def report(seed, failures):
        failed.add(seed)
        if is_single:
            print(*failures, sep="\n")
        else:
            headings = "; ".join(failure.partition("\n")[0] for failure in failures[:3])
            print(f"scripts/differential --seed {seed}{flags}  # {headings}")

    with tempfile.TemporaryDirectory() as folder:
        for seed in seeds:
            case = peer.simplified(draw(seed)) if arguments.r else draw(seed)
            if is_single:
                print(case)
            outcome = compare(case, Path(folder))
            reached.update(outcome.reached)
            limits.update(outcome.limits)
            if outcome.failures:
                report(seed, outcome.failures)
            if arguments.r:
                for_r.append((case, outcome))
    if arguments.r:
        against_r, differences = peer.compare(for_r)
        for seed, failures in differences.items():
            report(seed, failures)
        _print_tally("Cases beside R", against_r)
    _print_tally("Cases that reached", reached)
    _print_tally("Cases with figures beyond the promise", limits)
    print(
        f"\n{len(failed):,} of {len(seeds):,} cases failed, in {sum(os.times()[:4]):.0f} s of CPU"
    )
    return bool(failed)


sys.exit(main())
