#include "algebra/damped.hpp"

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <utility>
#include <vector>

namespace gramfit {

DampedLeastSquares::DampedLeastSquares(Matrix matrix, Matrix sides, const Schedule& schedule)
    : columns_(matrix.columns),
      scale_(std::ldexp(1, -std::ilogb(std::max(ColumnSizes(matrix).most, DBL_MIN)))),
      sides_(std::move(sides)) {
  for (double& value : matrix.values) value *= scale_;
  reflections_ = bidiagonalize(matrix, sides_, bidiagonal_, schedule);
  bidiagonal_.below.push_back(0);
}

// Givens rotations without square roots. Each step folds the penalty and the next row into the row
// that is left from the last step, which is known by its entry's square and by that entry times its
// side.
Matrix DampedLeastSquares::solve(Index side, std::span<const double> penalties) const {
  const std::vector<double>& diagonal = bidiagonal_.diagonal;
  const Index rank = std::ssize(diagonal);
  const Index count = std::ssize(penalties);
  if (rank == 0) return {columns_, count};
  Matrix solutions(columns_, round_up(count, lanes));
  Matrix links(rank, solutions.columns);  // of each unknown to the next
  Matrix state(3, solutions.columns);
  double* damping = state[0];
  double* squares = state[1];
  double* products = state[2];
  for (Index k = 0; k < state.columns; ++k) {
    damping[k] = std::clamp(penalties[std::min(k, count - 1)] * scale_ * scale_, DBL_MIN, 1e300);
    squares[k] = diagonal[0] * diagonal[0];
    products[k] = diagonal[0] * sides_[0][side];
  }
  for (Index i = 0; i < rank; ++i) {
    const double below = bidiagonal_.below[i];
    const double next = i + 1 < rank ? diagonal[i + 1] : 0;
    const double next_side = i + 1 < rank ? sides_[i + 1][side] : 0;
    for (Index k = 0; k < state.columns; k += lanes) {
      const Vector damped = load(squares + k) + load(damping + k);
      const Vector product = load(products + k);
      const Vector inverse = 1.0 / (damped + (below * below));
      const Vector share = damped * inverse;
      const Vector link = below * next * inverse;
      store(solutions[i] + k, (product + (below * next_side)) * inverse * scale_);
      store(links[i] + k, link);
      store(squares + k, share * (next * next));
      store(products + k, (share * (next * next_side)) - (link * product));
    }
  }
  for (Index i = rank - 2; i >= 0; --i) {
    for (Index k = 0; k < state.columns; k += lanes) {
      store(solutions[i] + k,
            multiply_add(-load(links[i] + k), load(solutions[i + 1] + k), load(solutions[i] + k)));
    }
  }
  reflections_.apply(solutions);
  Matrix result(columns_, count);
  for (Index j = 0; j < columns_; ++j) std::copy_n(solutions[j], count, result[j]);
  return result;
}

}  // namespace gramfit
