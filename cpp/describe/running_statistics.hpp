// The range and the moments of a stream of weighted values.
#pragma once

#include <cmath>
#include <span>

#include "kernels/simd.hpp"

namespace gramfit {

struct RunningStatistics {
  // Skips rows of weight 0, and counts those with a NaN as missing. `weights` may be null.
  void add(std::span<const double> values, const double* weights);
  // `later` holds the values that come after these.
  void merge(const RunningStatistics& later);

  double mean() const { return first + mean_from_first; }

  Index rows = 0;
  Index missing = 0;
  double weight = 0;
  double least = INFINITY;
  double most = -INFINITY;
  double first = 0;
  double last = 0;
  // Measured so, the mean keeps its digits where the values share a large offset.
  double mean_from_first = 0;
  // Weighted sums of powers about the mean, and of absolute values.
  double squares = 0;
  double cubes = 0;
  double fourth_powers = 0;
  double absolute = 0;
  // Unweighted, between each value and the next.
  double squared_steps = 0;
};

}  // namespace gramfit
