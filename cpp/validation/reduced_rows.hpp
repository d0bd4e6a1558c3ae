#pragma once

#include <vector>

#include "solve/solution.hpp"

namespace gramfit {

// Any number of rows, reduced to a few that give every linear predictor the same squared error.
//
// `x` and `y` have the cross-products of the slopes' columns and of the responses. With an
// intercept they are centred on their means. Without one the means are 0. A matrix of coefficients
// has a row for each design column, and a column for each fit.
struct ReducedRows {
  ReducedRows(const Sums& sums, const Layout& layout, const Schedule& schedule);

  // Each slope's standard deviation, with divisor Σ w, or 1 if it is constant.
  std::vector<double> scales() const;

  // For each fit, a column whose squared length is Σ w fit².
  Matrix fits(const Matrix& coefficients) const;

  // Σ w (y − fit)² for each column of `fits`.
  std::vector<double> sse(Matrix fitted, Index response) const;

  double sst(Index response) const;

  bool intercept;
  double weight = 0;
  double observations = 0;  // of which a row with a frequency weight is several
  Matrix x;                 // its rows are independent
  Matrix y;
  std::vector<double> least_sse;  // of each response: the part that no column explains
  std::vector<double> x_mean;
  std::vector<double> y_mean;
};

// The same sums, with the level codes of `model`. Levels that it lacks come last.
Sums with_codes_of(const Sums& model, const Sums& sums);

}  // namespace gramfit
