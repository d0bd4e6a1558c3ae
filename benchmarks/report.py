"""Rewrites the table and the chart of docs/benchmarks.md from saved results."""

import argparse
import json
import textwrap
from pathlib import Path

from matplotlib.figure import Figure

from . import tables

START, END = "<!-- results -->", "<!-- end of results -->"
CHARTED = ("arrays/", "files/", "features/", "models/", "panels/")


def text(document):
    machine, results = document["machine"], document["results"]
    versions = ", ".join(f"{name} {version}" for name, version in machine["versions"].items())
    ratios = [result["ratio"] for result in results if result["rival"] in result["peers"]]
    summary = (
        f"{tables.hardware(machine)} Python {machine['python']}, {versions}. "
        f"Seed {document['seed']}. "
        f"Of {len(results)} cases, {len(ratios)} are compared with a peer, "
        f"which is faster in {sum(ratio < 1 for ratio in ratios)}."
    )
    sections = {}
    for result in results:
        kind, name = result["name"].split("/", 1)
        sections.setdefault(kind, []).append([name, *tables.cells(result)[1:]])
    parts = [
        textwrap.fill(summary, 100, break_on_hyphens=False),
        "![The fastest peer's time over ours](benchmarks.png)",
    ]
    for kind, rows in sections.items():
        parts += [f"### {kind.capitalize()}", tables.markdown(tables.HEADINGS, rows, (0, 2))]
    return "\n\n".join(parts)


def chart(results):
    results = [result for result in results if result["name"].startswith(CHARTED)]
    figure = Figure((9, 1 + 0.27 * len(results)), layout="constrained")
    axes = figure.subplots()
    for row, result in enumerate(results):
        ratio = result["ratio"]
        colour = "#d55e00" if ratio < 1 else "#0072b2"
        axes.barh(row, ratio - 1, left=1, height=0.7, color=colour)
        label, end = f"{ratio:.1f}×  {result['rival']}", max(ratio, 1)
        axes.annotate(label, (end, row), (5, 0), textcoords="offset points", va="center", size=8)
    axes.set_yticks(range(len(results)), [result["name"].split("/", 1)[1] for result in results])
    axes.set(xscale="log", ylim=(len(results) - 0.4, -0.6))
    axes.set_xlim(right=3 * axes.get_xlim()[1])
    axes.set_xlabel("The fastest peer's time over gramfit's")
    axes.xaxis.set_major_formatter("{x:g}×")
    axes.axvline(1, color="grey", linewidth=0.8)
    axes.spines[["top", "right"]].set_visible(False)
    return figure


def main():
    parser = argparse.ArgumentParser("python -m benchmarks.report", description=__doc__)
    parser.add_argument("results", type=Path, help="a file from python -m benchmarks --json")
    parser.add_argument(
        "--page", type=Path, default=Path(__file__).parents[1] / "docs/benchmarks.md"
    )
    flags = parser.parse_args()
    document = json.loads(flags.results.read_text())
    disagrees = any(result["disagreements"] for result in document["results"])
    if document["quick"] or document["refused"] or disagrees:
        parser.error("only a full-size run in which every case runs and agrees is published")
    before, rest = flags.page.read_text().split(START)
    flags.page.write_text(f"{before}{START}\n\n{text(document)}\n\n{rest[rest.index(END) :]}")
    chart(document["results"]).savefig(flags.page.with_suffix(".png"), dpi=110)


if __name__ == "__main__":
    main()
