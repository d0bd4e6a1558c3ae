"""The mergeable summaries of a column: histograms for quantiles, and running statistics."""

import pickle
from fractions import Fraction

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from gramfit import quantiles
from gramfit._core import Histogram, RunningStatistics

RANDOM = np.random.default_rng(0)


def merged(start, values, weights, parts):
    total = start()
    for rows in np.array_split(np.arange(len(values)), parts):
        part = start()
        part.add(values[rows], weights[rows])
        total.merge(pickle.loads(pickle.dumps(part)))
    return total


@pytest.mark.parametrize("most_bins", [2, 100, 5000])
def test_bins_count_what_lies_in_them_however_it_was_added(most_bins):
    values = np.r_[RANDOM.normal(size=3000).round(3), -0.0, 5e-324, -1.7e308, np.nan]
    counts = 1.0 + np.arange(len(values)) % 3

    def bins(order, parts):
        everything = [(-np.inf, np.inf)]
        found = merged(lambda: Histogram(500, most_bins, 0, everything), *order, parts).bins()
        return found[:, np.argsort(found[0])]

    lows, highs, found = whole = bins((values, counts), 1)
    assert len(found) <= most_bins
    assert np.array_equal(lows, highs) == (most_bins == 5000)
    inside = (values >= lows[:, None]) & (values <= highs[:, None])
    assert_array_equal(found, inside @ counts)
    assert found.sum() == counts[:-1].sum()
    assert_array_equal(bins((values[::-1], counts[::-1]), 17), whole)


@pytest.mark.parametrize(("size", "error"), [(1 << 20, 1e-14), ((1 << 20) + 1, 1 / 8000)])
@pytest.mark.parametrize("parts", [1, 3])
def test_quantiles_from_one_pass(size, error, parts):
    values, shares = RANDOM.standard_t(2, size), [0, 0.001, 0.25, 0.5, 0.9, 1]
    histogram = merged(quantiles.one_pass_histogram, values, np.ones(size), parts)
    found = histogram.quantiles(shares)
    assert_allclose(found, np.quantile(values, shares), rtol=error)
    assert (found[0], found[-1]) == (values.min(), values.max())


def test_listed_values_keep_their_counts_when_only_some_have_one():
    histogram = Histogram(1000, 2, 0, [(-2, -1), (0, 0), (1, np.inf)])
    values = np.r_[RANDOM.normal(size=600).round(1), -0.0, np.nan]
    counts = np.r_[np.ones(300), np.arange(100) % 3, np.ones(202)]
    histogram.add(values[:300])
    is_inside = ((values >= -2) & (values <= -1)) | (values == 0) | (values >= 1)
    assert_array_equal(histogram.bins()[0], values[:300][is_inside[:300]])
    histogram.add(values[300:400], counts[300:400])
    histogram.add(values[400:])
    expected = np.array([values, values, counts])[:, is_inside & (counts > 0)]
    assert_array_equal(pickle.loads(pickle.dumps(histogram)).bins(), expected)


@pytest.mark.parametrize("parts", [1, 7, 2000])
def test_moments_keep_their_digits_beside_a_large_offset(parts):
    values = 1.7e9 + RANDOM.exponential(size=1500)
    weights = RANDOM.integers(0, 4, 1500).astype(float)
    values[3], weights[5] = np.nan, np.nan
    total = merged(RunningStatistics, values, weights, parts)
    kept = ~np.isnan(values) & (weights > 0)
    rows = [(Fraction(x), int(w)) for x, w in zip(values[kept], weights[kept], strict=True)]
    mean = sum(w * x for x, w in rows) / sum(w for _, w in rows)
    powers = [float(sum(w * (x - mean) ** k for x, w in rows)) for k in (2, 3, 4)]
    assert_allclose([total.squares, total.cubes, total.fourth_powers], powers, rtol=1e-12)
    assert total.mean == pytest.approx(float(mean), rel=3e-16)
    assert total.squared_steps == pytest.approx(np.square(np.diff(values[kept])).sum(), rel=1e-13)
    assert (total.rows, total.missing, total.most) == (len(rows), 2, values[kept].max())
