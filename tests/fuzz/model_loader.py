"""Damages saved files, loads them, and uses whatever loads.

    python tests/fuzz/model_loader.py [SECONDS] [SEED]

Most cases get a fresh checksum, so that they reach the checks behind it. Any exception but
DataError or FormulaError is a finding, and so is a crash or a hang. Its case is left on disk.
"""

import base64
import contextlib
import faulthandler
import json
import random
import shutil
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

import gramfit as gf
from gramfit.saved import checksum

NUMBERS = [0, 1, -1, 2, 3, 7, 255, 10**4, 10**6, 2**31 - 1, -(2**31), 2**31, 2**62, 2**64]
REALS = [0.0, -1.0, 0.5, 1e-320, 1e308, -1e308, float("inf"), float("nan")]
OTHERS = [None, True, False, "", "nan", "inf", "call", "x", "\0\ud800", [], {}, [[]], 0.5, 1e308]


def make_rows():
    generator = np.random.default_rng(0)
    rows = {name: generator.uniform(1, 2, 40) for name in ("x", "z", "w", "y")}
    rows |= {name: generator.choice(list("abc"), 40) for name in ("g", "k")}
    return rows | {"day": np.datetime64("2024-01-01") + (np.arange(40) % 2).astype("m8[D]")}


def make_seeds(rows, path):
    items = [
        gf.lm("y ~ x * g + log(z) + offset(w)", rows, weights="w", where="g != 'd' & x > 1.1"),
        gf.lm("y ~ bs(x, 5) + poly(z, 2) + g:k", rows, cov="HC1"),
        gf.lm("y ~ gauss(x, 3) + fourier(z, 1, period=2) + C(day)", rows, solver="qr"),
        gf.lm("y ~ x + g + z", rows, folds=3).refit("y ~ g"),
        gf.lm("y ~ x", rows, by="day", cluster="g"),
        gf.lm("cbind(y, z) ~ x + g", rows, by="k")["z"],
        gf.lm("y ~ x + g", rows, alpha="cv", alphas=[0.1, 1], standardize=True),
        gf.lm("y ~ x", rows, alpha="gcv", by="k"),
        gf.lm("y ~ x:g + z | k + g^day", rows, weights="w", cluster="k"),
        gf.lm("y ~ x | g + k", rows, by="day"),
        gf.lm("y ~ i(g, ref='b') | x + x:g ~ z * k + w", rows, cov="HC1"),
        gf.lm("y ~ 1 | g | x ~ z + k", rows, cluster="k").first_stage["x"],
        gf.lm("y ~ x + z + g", rows, penalty="lasso", alpha=0.01, by=["k", "day"]),
        gf.lm("y ~ x + cut(z, [1, 1.5, 2])", rows, cluster=["g", "k"]),
        gf.lm("y ~ x + z", rows, cov="HAC", lags=2),
        gf.lm("y ~ x + z + g", rows).select("both"),
        gf.fit({"x": rows["x"]}, rows["y"]),
        gf.Accumulator("y ~ ns(x, knots=[1.5], bounds=[1, 2]) + g", folds=2).update(rows),
        gf.Accumulator("y ~ x", weights="w"),
    ]
    seeds = []
    for item in items:
        item.save(path)
        seeds.append(path.read_bytes())
    older = Path(__file__).parents[1] / "saved" / "version1"
    return seeds + [(older / f"{name}.json").read_bytes() for name in ("refit", "clustered_groups")]


def places(node):
    for key in node if isinstance(node, dict) else range(len(node)):
        yield node, key
        if isinstance(node[key], dict | list):
            yield from places(node[key])


def damage_array(array, chance):
    with contextlib.suppress(ValueError, TypeError, KeyError, IndexError, OverflowError):
        values = np.frombuffer(base64.b64decode(array["base64"]), array["dtype"]).copy()
        if chance.random() < 0.2:
            array["shape"][0] = max(array["shape"][0] + chance.choice([-1, 1]), 0)
            if max(array["shape"]) < 10_000:  # earlier damage may have made it huge
                values = np.resize(values, array["shape"])
        else:
            choices = REALS if array["dtype"] == "float64" else NUMBERS
            values[chance.randrange(len(values))] = chance.choice(choices)
        array["base64"] = base64.b64encode(values.tobytes()).decode()


def damage_value(content, chance):
    if not (everywhere := list(places(content))):
        return
    if arrays := [node for node, key in everywhere if key == "base64" and chance.random() < 0.1]:
        damage_array(chance.choice(arrays), chance)
        return
    node, key = chance.choice(everywhere)
    value, roll = node[key], chance.random()
    if roll < 0.1:
        del node[key]
    elif roll < 0.2 and isinstance(node, list):
        node.insert(key, json.loads(json.dumps(value)))
    elif roll < 0.6:
        alike = [other[at] for other, at in everywhere if type(other[at]) is type(value)]
        node[key] = json.loads(json.dumps(chance.choice(alike)))
    else:
        fitting = {int: NUMBERS, float: REALS, bool: [not value], type(None): NUMBERS[:6]}
        choices = fitting.get(type(value), OTHERS) if roll < 0.95 else OTHERS
        node[key] = json.loads(json.dumps(chance.choice(choices)))


def damage(seed, chance):
    if chance.random() < 0.1:
        start = chance.randrange(len(seed))
        end = start + chance.choice([0, 1, 5, len(seed)])
        return seed[:start] + chance.randbytes(chance.randrange(3)) + seed[end:]
    content = json.loads(seed)
    head = {name: content.pop(name) for name in ("format", "version", "sha256")}
    for _ in range(chance.choice([1, 1, 2, 4])):
        damage_value(content, chance)
    return json.dumps(head | {"sha256": checksum(content)} | content).encode()


def updated(accumulator, rows):
    return accumulator.update(rows, None if accumulator.formula else rows["y"])


def uses(item, rows):
    if isinstance(item, gf.Accumulator):
        return [lambda: str(item.fit()), lambda: str(updated(item + item, rows).fit())]
    calls = [
        item.summary,
        item.to_dict,
        lambda: item.predict(rows, "prediction", unseen="nan"),
        lambda: updated(item.accumulator(), rows).fit(cov="classical"),
    ]
    if isinstance(item, gf.Model):
        calls += [lambda: item.score(rows), lambda: item.design(rows), item.vif]
        calls += [lambda kind=kind: item.anova(type=kind) for kind in (1, 2, 3)]
    return calls


def run(folder, seed, keep_going):
    """Returns how many cases loaded, and how many were refused."""
    rows, chance, path = make_rows(), random.Random(seed), Path(folder) / "case.json"
    seeds = make_seeds(rows, path)
    loaded = refused = 0
    while keep_going(loaded + refused):
        path.write_bytes(damage(chance.choice(seeds), chance))
        try:
            item = gf.load(path)
        except gf.DataError:
            refused += 1
            continue
        loaded += 1
        for use in uses(item, rows):
            with contextlib.suppress(gf.DataError, gf.FormulaError), np.errstate(all="ignore"):
                use()
    return loaded, refused


def main(seconds=60, seed=0):
    folder, end = tempfile.mkdtemp(prefix="gramfit-fuzz-"), time.monotonic() + seconds
    print(f"The current case is {folder}/case.json", flush=True)

    def keep_going(_):
        faulthandler.dump_traceback_later(60, exit=True)
        return time.monotonic() < end

    faulthandler.enable()
    print("{} loaded, {} refused, no findings".format(*run(folder, seed, keep_going)))
    shutil.rmtree(folder)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
