// Least squares for a window in each vector lane, by Cholesky's factorization without roots.
// Redundant columns and exact fits follow the rules of `Factorization` and `solve`.
#pragma once

#include <span>
#include <vector>

#include "rolling/centred_sums.hpp"
#include "rolling/window_design.hpp"

namespace gramfit::rolling {

// `Number` is Vector or Double<Vector>.
template <typename Number>
class WindowSolver {
 public:
  using Mask = decltype(Vector{} < Vector{});

  WindowSolver(const WindowDesign& design, std::span<const double> resolution, Index min_rows);

  // Fills `results` and spoils `sums`. Gives the lanes in which double precision serves.
  Mask solve(CentredSums<Number>& sums);

  const std::vector<Vector>& results() const { return results_; }

 private:
  struct Column {
    Vector norm;
    Vector tolerance;
    Vector variance;  // of its coefficient, over that of the errors
    Mask is_left_out;
    Mask is_kept;
  };

  // A column less its fit on the kept columns before it.
  struct Residual {
    Number squares;
    Vector threshold;  // the squares up to which it may be only rounding
    Vector cancelled;  // the sum of the squares of its terms
    Vector at_means;
  };

  void measure(CentredSums<Number>& sums);
  Mask leave_out_baselines(const CentredSums<Number>& sums);
  Residual residual(const CentredSums<Number>& sums, Index column);
  Vector eliminate(std::vector<Number>& products, Index column, Number inverse);

  const WindowDesign& design_;
  std::span<const double> resolution_;
  double min_rows_;
  std::vector<Column> columns_;
  std::vector<Number> combination_;  // of the earlier columns, in the last residual
  std::vector<Number> pivot_column_;
  std::vector<Vector> results_;
};

}  // namespace gramfit::rolling
