#include "ridge/dual_iteration.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "algebra/product.hpp"
#include "algebra/rows.hpp"

namespace gramfit {

DualIteration::DualIteration(PackedColumns sparse, Matrix dense, Buffer penalties,
                             bool has_free_intercept)
    : sparse_(std::move(sparse)),
      dense_(std::move(dense)),
      penalties_(std::move(penalties)),
      inverse_diagonal_(penalties_),
      shares_(penalties_.size()) {
  const Index rows = std::ssize(penalties_);
  for (std::size_t i = 0; i < sparse_.rows.size(); ++i)
    inverse_diagonal_[sparse_.rows[i]] += sparse_.values[i] * sparse_.values[i];
  add_multiple(inverse_diagonal_.data(), 1, column_squares(dense_).data(), rows);
  for (double& value : inverse_diagonal_) value = 1 / value;
  if (!has_free_intercept) return;
  const double total = std::accumulate(inverse_diagonal_.begin(), inverse_diagonal_.end(), 0.0);
  add_multiple(shares_.data(), 1 / total, inverse_diagonal_.data(), rows);
}

double DualIteration::step_cost(Index entries, Index dense_values) {
  return static_cast<double>((32 * entries) + (6 * dense_values));
}

void DualIteration::multiply(const Buffer& vector, Buffer& product) const {
  const Index rows = std::ssize(vector);
  for (Index i = 0; i < rows; ++i) product[i] = penalties_[i] * vector[i];
  const std::int32_t* places = sparse_.rows.data();
  const double* values = sparse_.values.data();
  for (const std::int32_t length : sparse_.lengths) {
    double slope = 0;
    const std::int32_t* end = places + length;
    const double* value = values;
    for (const std::int32_t* row = places; row != end; ++row)
      slope = multiply_add(*value++, vector[*row], slope);
    for (; places != end; ++places) product[*places] += *values++ * slope;
  }
  for (Index j = 0; j < dense_.rows; ++j)
    add_multiple(product.data(), dot(dense_[j], vector.data(), rows), dense_[j], rows);
}

double DualIteration::constant_of(const double* residual) const {
  return dot(residual, shares_.data(), std::ssize(shares_));
}

bool DualIteration::solve(const double* right, DoubleDoubleRow solution, Index& steps_left,
                          const Schedule& schedule) const {
  constexpr double reduction = 1e-9;
  const Index rows = std::ssize(penalties_);
  Buffer residual(right, right + rows);
  Buffer scaled(rows);
  Buffer direction(rows);
  Buffer product(rows);
  const auto precondition = [&] {
    const double constant = constant_of(residual.data());
    for (Index i = 0; i < rows; ++i) scaled[i] = (residual[i] -= constant) * inverse_diagonal_[i];
    return dot(scaled.data(), residual.data(), rows);
  };
  double squares = precondition();
  direction = scaled;
  for (const double goal = reduction * reduction * squares; !(squares <= goal);) {
    if (--steps_left < 0) return false;
    if (schedule.poll) schedule.poll();
    multiply(direction, product);
    const double length = squares / dot(direction.data(), product.data(), rows);
    add_multiple(solution.high, length, direction.data(), rows);
    add_multiple(residual.data(), -length, product.data(), rows);
    const double before = std::exchange(squares, precondition());
    for (Index i = 0; i < rows; ++i) direction[i] = scaled[i] + (squares / before * direction[i]);
  }
  DoubleDouble total;
  for (Index i = 0; i < rows; ++i) total = total + solution[i];
  for (Index i = 0; i < rows; ++i) solution.add(i, -exact_product(total.high, shares_[i]));
  return true;
}

}  // namespace gramfit
