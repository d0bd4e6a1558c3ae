"""Random columns with the structure of real data. Each comes with the name of its structure."""

import numpy as np


def pick(random, shares):
    """A key of `shares`, with a probability in proportion to its value."""
    ends = np.cumsum(list(shares.values()))
    return list(shares)[np.searchsorted(ends, random.random() * ends[-1])]


def draw_factor(random, rows, earlier):
    """Codes of levels. `earlier` holds those of the factors drawn so far."""
    shares = {"crossed factor": 5, "rare levels": 2, "one-row level": 2, "sorted factor": 1}
    if earlier:
        shares |= {"nested factor": 1.5, "duplicated factor": 0.7, "empty cell": 2}
    structure = pick(random, shares)
    levels = random.integers(2, 5)
    codes = random.integers(levels, size=rows)
    other = earlier[random.integers(len(earlier))] if earlier else None
    match structure:
        case "rare levels":
            codes = np.minimum(random.geometric(0.65, rows) - 1, 4)
        case "one-row level":
            codes[random.integers(rows)] = levels
        case "sorted factor":
            codes.sort()
        case "nested factor":
            codes = 2 * other + codes % 2 if other.max() < 4 else other // 2 % 4
        case "duplicated factor":
            codes = other % 5
        case "empty cell":
            codes[(other == other[0]) & (codes == 0)] = 1
    # Any level may be the baseline.
    return random.permutation(codes.max() + 1)[codes], structure


def draw_large_factor(random, rows, levels):
    codes = np.r_[np.arange(levels), random.integers(levels, size=rows - levels)]
    return np.sort(codes) if random.random() < 0.3 else random.permutation(codes)


def draw_number(random, rows, factors, earlier):
    shares = {"continuous": 5, "decimals": 2, "ties": 2, "flag": 1.5, "rare flag": 0.5}
    shares |= {"large offset": 1.5, "far row": 1.2, "odd units": 0.5, "constant column": 0.3}
    if factors:
        shares |= {"zero in a level": 2.5, "constant in a level": 1.5, "constant by level": 1}
    if earlier:
        shares |= {"multiple of a column": 0.5, "sum of columns": 0.3, "nearly collinear": 0.7}
    structure = pick(random, shares)
    values = random.normal(random.choice([0, 3]), 1, rows)
    codes = factors[random.integers(len(factors))] if factors else None
    match structure:
        case "decimals":
            values = values.round(1)
        case "ties":
            values = random.poisson(2, rows)
        case "flag":
            values = random.random(rows) < 0.4
        case "rare flag":
            values = np.arange(rows) == random.integers(rows)
        case "large offset":
            offset, spread = [(2000, 5), (1e6, 1), (1.7e9, 3e4), (1.7e9, 50)][random.integers(4)]
            values = (offset + spread * values).round(random.choice([0, 3]))
        case "far row":
            values[random.integers(rows)] = random.choice([-999, 99999, 1e7])
        case "odd units":
            values *= random.choice([1e-9, 1e12])
        case "constant column":
            values[:] = random.choice([0, 1, 0.1])
        case "zero in a level":
            values = np.where(codes == random.choice(codes), 0, np.abs(values).round(2))
        case "constant in a level":
            values[codes == random.choice(codes)] = random.choice([1, 0.3, 37.2])
        case "constant by level":
            values = random.normal(5, 2, codes.max() + 1).round(2)[codes]
        case "multiple of a column":
            values = earlier[-1] * random.choice([1, -2, 0.5])
        case "sum of columns":
            values = earlier[0] + earlier[-1] + 1
        case "nearly collinear":
            values = earlier[-1] + values * np.std(earlier[-1]) * random.choice([1e-2, 1e-4, 1e-6])
    return values.astype(float), structure


def draw_response(random, rows, factors, numbers):
    shares = {"noisy": 10, "counts": 3, "binary": 1.5, "offset": 1.5, "far": 1, "close fit": 1}
    shares |= {"exact fit": 0.5, "constant": 0.2} | (
        {"constant in a level": 1.5} if factors else {}
    )
    structure = pick(random, shares)
    signal = np.zeros(rows)
    for codes in factors:
        signal += random.integers(-3, 4, codes.max() + 1)[codes]
    if structure != "exact fit":
        for values in numbers:
            signal += random.normal() * (values - values.mean()) / (np.ptp(values) or 1) * 4
    noise = random.normal(size=rows) * random.lognormal(0, 0.5, rows)
    values = signal + noise
    match structure:
        case "counts":
            values = np.abs(values).round()
        case "binary":
            values = values > np.median(values)
        case "offset":
            values += random.choice([1e4, 1e9])
        case "far":
            values[random.integers(rows)] = random.choice([-999, 1e6])
        case "close fit":
            values = signal + noise * random.choice([1e-3, 1e-6])
        case "exact fit":
            values = signal + (2 * numbers[0] if numbers and not factors else 0)
        case "constant":
            values[:] = random.choice([0, 0.1, 7])
        case "constant in a level":
            values[factors[0] == random.choice(factors[0])] = random.choice([0, 0.1])
    return values.astype(float), f"response: {structure}"


def draw_weights(random, rows, kind):
    if kind == "frequency":
        return random.geometric(0.5, rows).astype(float)
    weights = random.lognormal(0, random.choice([0.5, 3]), rows)
    return weights if rows < 60 else np.ceil(weights * 8) / 8  # short fractions solve faster
