#pragma once

#include <vector>

#include "solve/solution.hpp"

namespace gramfit {

// Any number of rows, reduced to a few that give every linear predictor the same squared error.
//
// `x` and `y` have the cross-products of the slopes' columns and of the responses. With an
// intercept they are centred on their means. Without one the means are 0.
struct ReducedRows {
  ReducedRows(const Sums& sums, const Layout& layout, const Schedule& schedule);

  // Each slope's standard deviation, with divisor Σ w, or 1 if it is constant.
  std::vector<double> scales() const;

  // Σ w (y − fit)² for each column that `Path::predict` gave.
  std::vector<double> sse(Matrix predictions, Index response) const;

  double sst(Index response) const;

  bool intercept;
  double weight = 0;
  double observations = 0;  // of which a row with a frequency weight is several
  Matrix x;                 // its rows are independent
  Matrix y;
  std::vector<double> least_sse;  // of each response: the part that no column explains
  std::vector<DoubleDouble> x_mean;
  std::vector<DoubleDouble> y_mean;
};

// The same sums, with the level codes of `model`. Levels that it lacks come last.
Sums with_codes_of(const Sums& model, const Sums& sums);

}  // namespace gramfit
