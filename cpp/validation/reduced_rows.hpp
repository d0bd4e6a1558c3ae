#pragma once

#include <vector>

#include "algebra/columns.hpp"
#include "solve/solution.hpp"

namespace gramfit {

// Any number of rows, reduced to a few that give every linear predictor the same squared error.
//
// `x` and `y` have the cross-products of the slopes' columns and of the responses. With an
// intercept they are centred on their means. Without one the means are 0.
struct ReducedRows {
  // With no rows as yet.
  ReducedRows(const Plan& plan, const Layout& layout, const WeightTotals& totals);

  // Of some or all of the rows of `sums`. The rows of `x` are then independent.
  ReducedRows(const Sums& sums, const Moments& moments, const Layout& layout,
              const Schedule& schedule);

  // Each slope's `standard_scale`.
  std::vector<double> scales() const;

  // Σ w (y − fit)² for each column that `Path::predict` gave.
  std::vector<double> sse(Matrix predictions, Index response) const;

  double sst(Index response) const;

  bool intercept;
  bool are_independent = false;  // known to be so, of the rows of `x`
  double weight;
  double observations;  // of which a row with a frequency weight is several
  Columns x;
  Matrix y;
  std::vector<double> least_sse;  // of each response: the part that `y` leaves out
  std::vector<DoubleDouble> x_mean;
  std::vector<DoubleDouble> y_mean;
};

// Whether a column varies only by rounding, given its sum of squares about its mean.
bool is_constant(double squares, double weight, double mean);

// A column's standard deviation, with divisor Σ w, or 1 if it is constant.
double standard_scale(double squares, double weight, double mean);

// The same sums, with the level codes of `model`. Levels that it lacks come last.
Sums with_codes_of(const Sums& model, const Sums& sums);

}  // namespace gramfit
