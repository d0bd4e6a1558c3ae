"""Panels of workers, firms and years. As a program, writes R's input for absorb/reference.R."""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

TWO, THREE = "worker + firm", "worker + firm + year"


def _short(values):
    """With so few bits that the sums in `hardened` are exact."""
    return np.round(values * 256) / 256


def panel(workers=120, firms=15, years=6, kept=1.0, moving=1.0, reach=None, islands=1, seed=0):
    """Each year a share `moving` change firm, to one within `reach`, and never leave an island."""
    random = np.random.default_rng(seed)
    reach = reach or firms
    moves = random.integers(-reach, reach + 1, (workers, years))
    moves *= random.random((workers, years)) < moving
    firm = (random.integers(firms, size=(workers, 1)) + moves.cumsum(axis=1)) % firms
    worker, year = np.divmod(np.arange(workers * years), years)
    firm = firm.ravel() + firms * (worker % islands)
    rows = len(worker)

    def column():
        effects = (random.normal(size=codes.max() + 1)[codes] for codes in (worker, firm, year))
        return _short(sum(effects) + random.normal(size=rows))

    x1, x2 = column(), column()
    table = pd.DataFrame(
        {
            "y": _short(x1 - 0.5 * x2 + column() + 0.5 * x1 * random.normal(size=rows)),
            "x1": x1,
            "x2": x2,
            "worker": worker,
            "firm": firm,
            "year": 2010 + year,
            "state": np.array(list("abcde"))[firm % 5],
            "shift": random.choice(["day", "late", "night"], rows),
            "w": _short(np.exp(random.normal(size=rows)) + 0.01),
        }
    )
    return table[random.random(rows) < kept].reset_index(drop=True)


def hardened(name, table):
    """Rows with the same slopes and errors in exact arithmetic, on which R would lose digits."""
    if name == "large offsets":
        return table.assign(y=table.y + 2.0**40, x1=table.x1 - 2.0**36, x2=table.x2 + 2.0**30)
    if name == "nearly absorbed":
        return table.assign(x1=table.x1 + 2.0**24 * (table.worker % 7 - table.firm % 11))
    return table


# For each kind: the absorbed factors, the column of weights, and the arguments of `panel`.
KINDS = {
    "one factor": ("worker", None, {"kept": 0.4}),
    "balanced": ("worker + year", None, {}),
    "unbalanced": (TWO, None, {"kept": 0.4, "firms": 60}),
    "disconnected": (TWO, None, {"kept": 0.7, "islands": 3}),
    "weighted": (THREE, "w", {"kept": 0.5, "firms": 50}),
    "three factors": (THREE, None, {"kept": 0.8}),
    "crossed": ("worker + state^year", None, {"kept": 0.6}),
    "few movers": (THREE, None, {"workers": 500, "firms": 70, "moving": 0.1, "reach": 2}),
    "large offsets": (THREE, "w", {"kept": 0.8}),
    "nearly absorbed": (TWO, "w", {"kept": 0.8, "moving": 0.3}),
}

if __name__ == "__main__":
    for kind, (effects, weights, arguments) in KINDS.items():
        rows = panel(**arguments).assign(effects=effects)
        rows.assign(w=rows.w if weights else 1).to_csv(Path(sys.argv[1], f"{kind}.csv"))
