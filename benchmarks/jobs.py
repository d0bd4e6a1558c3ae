"""Looks for slow paths: draws whole jobs at random, and ranks them by time over the work needed.

Each job runs at one size, and again with ten times its rows, columns, levels or groups.
"""

import argparse
import random
import tempfile
import time
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

import gramfit as gf

from . import data, tables

# Ridge has only the first four, and groups the first five.
FOLLOW_UPS = {
    "coefficients": lambda fit, _frame, _folder: fit.coef_table(),
    "summary": lambda fit, _frame, _folder: fit.summary(),
    "predict": lambda fit, frame, _folder: fit.predict(frame, unseen="nan"),
    "save": lambda fit, _frame, folder: fit.save(folder / "model.json"),
    "intervals": lambda fit, frame, _folder: fit.predict(frame, "confidence", unseen="nan"),
    "anova": lambda fit, _frame, _folder: fit.anova(type=2),
    "diagnose": lambda fit, frame, _folder: fit.diagnose(frame),
}
METHODS = {
    "": {},
    **{name: {"cov": name} for name in ("HC0", "HC1", "HC2", "HC3")},
    "clusters": {"cluster": "firm"},
    "two-way clusters": {"cluster": ["firm", "period"]},
    "HAC": {"cov": "HAC", "lags": 4},
    "ridge": {"alpha": 1.0},
    "folds": {"alpha": "cv"},
}
TRAITS = "slopes", "crossed factors", "spline", "weights", "missing values", "sorted rows"
FOLDS, PENALTIES = 5, 100
FIRMS = 500
SPLINE_KNOTS = [-1, -0.3, 0.3, 1]


@dataclass(frozen=True)
class Job:
    rows: int
    columns: int
    flags: int
    levels: tuple[int, ...]
    groups: int
    traits: tuple[str, ...]
    method: str
    follow_up: str

    def __str__(self):
        factors = " and ".join(map(str, self.levels))
        parts = (
            f"{self.rows:,} x {self.columns}",
            self.flags and f"{self.flags} flags",
            factors and f"{factors} levels",
            self.groups and f"{self.groups:,} groups",
            *self.traits,
            self.method,
            self.follow_up,
        )
        return ", ".join(filter(None, parts))

    def enlarged(self, axis):
        if axis == "levels":
            return replace(self, levels=(10 * self.levels[0], *self.levels[1:]))
        return replace(self, **{axis: 10 * getattr(self, axis)})

    def work(self):
        """Multiply-adds, with 32 for each value read or saved and 1,000 for each coefficient."""
        width = 2 + self.columns + self.flags + (len(SPLINE_KNOTS) + 3) * ("spline" in self.traits)
        terms = list(self.levels)  # the count of coefficients that each has
        if self.crosses_factors:
            terms[-2:] = [terms[-2] * terms[-1]]
        # The largest term's own coefficients need no joint solve.
        own = max(terms, default=0)
        slopes = width + sum(terms) - own
        if self.levels and "slopes" in self.traits:
            own += self.levels[0]
        passes = 1 + (self.method not in ("", "ridge", "folds"))
        passes += self.follow_up in ("predict", "intervals", "diagnose")
        summing = passes * self.rows * (32 * (width + len(self.levels)) + width**2 / 2)
        solving = slopes**3 + own * slopes**2 + 1000 * (slopes + own)
        solving += self._covariance_work(slopes + own)
        if self.method == "folds":
            solving += FOLDS * (solving + PENALTIES * slopes * (slopes + own))
        return summing + solving * max(self.groups, 1)

    def _covariance_work(self, count):
        """What a covariance needs that ties all `count` coefficients together, a factor's too."""
        rank = {"clusters": min(count, FIRMS), "two-way clusters": count, "HAC": count}
        if self.method not in rank:
            return 0
        is_tested = self.follow_up in ("summary", "anova") and rank[self.method] == count
        # Its eigenvalues are repaired, or a test inverts it.
        factoring = count**3 * (self.method == "two-way clusters" or is_tested)
        return factoring + 32 * count * rank[self.method] * (self.follow_up == "save")

    @property
    def crosses_factors(self):
        return "crossed factors" in self.traits and len(self.levels) > 1

    def frame(self):
        X, y = data.regression(self.rows, self.columns)
        rng = np.random.default_rng(0)
        table = dict(zip(data.names(self.columns), X.T, strict=True))
        table |= {f"flag{j}": rng.random(self.rows) < 0.2 for j in range(self.flags)}
        counts = {f"f{j}": count for j, count in enumerate(self.levels)}
        for name, count in (
            counts | {"group": self.groups or 1, "firm": FIRMS, "period": 20}
        ).items():
            table[name] = data.categorical(rng.integers(count, size=self.rows))
        if "missing values" in self.traits:
            y = np.where(rng.random(self.rows) < 0.05, np.nan, y)
        frame = pd.DataFrame(table | {"y": y, "w": data.weights(self.rows)})
        return frame.sort_values([*counts, "x0"]) if "sorted rows" in self.traits else frame

    def formula(self):
        terms = data.names(self.columns) + [f"flag{j}" for j in range(self.flags)]
        terms += [f"f{j}" for j in range(len(self.levels))]
        if self.crosses_factors:
            terms.append(f"{terms[-2]}:{terms[-1]}")
        if "slopes" in self.traits:
            terms.append("x1:f0" if self.levels else "x0:x1")
        if "spline" in self.traits:
            terms[0] = f"bs(x0, knots={SPLINE_KNOTS}, bounds=[-9, 9])"
        return "y ~ " + " + ".join(terms)

    def options(self):
        options = METHODS[self.method] | ({"weights": "w"} if "weights" in self.traits else {})
        return options | ({"by": "group"} if self.groups else {})

    def seconds(self, folder):
        """CPU time on one thread, the better of two runs unless the first is long."""
        frame, times = self.frame(), []
        while len(times) < 2 and sum(times) < 1:
            start = time.process_time()
            fit = gf.lm(self.formula(), frame, threads=1, progress=False, **self.options())
            FOLLOW_UPS[self.follow_up](fit, frame, folder)
            times.append(time.process_time() - start)
        return min(times)


def draw(rng, rows):
    groups = rng.choice([0, 0, 0, 5, 100])
    sizes = [3, 8] if groups else [3, 3, 8, 40, 200]
    levels = sorted(rng.choices(sizes, k=rng.choice([0, 1, 1, 2, 2, 3, 6])), reverse=True)
    traits = [name for name in TRAITS if rng.random() < 0.25]
    if "crossed factors" in traits and (len(levels) < 2 or levels[-1] * levels[-2] > 400):
        traits.remove("crossed factors")
    method = rng.choice([*METHODS, "", "", "clusters"])
    possible = 4 if "alpha" in METHODS[method] else 5 if groups else len(FOLLOW_UPS)
    return Job(
        rows=rows,
        columns=rng.choice([2, 5, 12]),
        flags=rng.choice([0, 0, 2, 8]),
        levels=tuple(levels),
        groups=groups,
        traits=tuple(traits),
        method=method,
        follow_up=rng.choice(list(FOLLOW_UPS)[:possible]),
    )


def main():
    parser = argparse.ArgumentParser("python -m benchmarks.jobs", description=__doc__)
    parser.add_argument("count", nargs="?", type=int, default=40, help="of jobs")
    parser.add_argument("--rows", type=int, default=100_000, help="before they are multiplied")
    parser.add_argument("--seed", type=int, default=random.randrange(10_000))
    flags = parser.parse_args()
    rng, found = random.Random(flags.seed), []
    with tempfile.TemporaryDirectory() as name:
        plain = Job(10 * flags.rows, 12, 0, (), 0, (), "", "coefficients")
        unit = plain.seconds(Path(name)) / plain.work()
        for _ in range(flags.count):
            small = draw(rng, flags.rows)
            axes = [
                axis for axis in ("rows", "columns", "levels", "groups") if getattr(small, axis)
            ]
            large = small.enlarged(axis := rng.choice(axes))
            try:
                before, after = small.seconds(Path(name)), large.seconds(Path(name))
            except gf.DataError as error:
                print(f"Refused: {large}: {error}")
                continue
            growth = f"{after / before:.1f}× for {large.work() / small.work():.1f}×, by {axis}"
            found.append((after / large.work() / unit, str(large), tables.duration(after), growth))
    rows = [[*cells, f"{excess:.1f}×"] for excess, *cells in sorted(found, reverse=True)]
    headings = ["Job", "CPU time", "Growth of time for work", "Time for work, over a plain fit's"]
    print(f"Seed {flags.seed}.\n\n{tables.markdown(headings, rows, (0, 2))}")


if __name__ == "__main__":
    main()
