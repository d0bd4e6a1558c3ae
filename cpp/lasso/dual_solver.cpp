#include "lasso/dual_solver.hpp"

#include <algorithm>
#include <utility>

#include "algebra/row_products.hpp"

namespace gramfit {
namespace {

constexpr int most_steps = 500;
constexpr int bisections = 40;

int sign_of(double value) { return (value > 0 ? 1 : 0) - (value < 0 ? 1 : 0); }

}  // namespace

DualSolver::DualSolver(const Objective& objective, std::vector<double> start,
                       const Schedule& schedule)
    : objective_(objective),
      columns_(objective.columns),
      schedule_(schedule),
      residual_(std::move(start)),
      coefficients_(columns_.size()) {}

bool DualSolver::solve() {
  double length = 0;
  for (int round = 0; round < most_steps; ++round) {
    if (schedule_.poll) schedule_.poll();
    const std::vector<double> correlations = correlate(residual_);
    bool has_same_signs = true;
    for (Index j = 0; j < columns_.size(); ++j) {
      const double value = coefficient(j, correlations[j]);
      has_same_signs &= sign_of(std::exchange(coefficients_[j], value)) == sign_of(value);
    }
    // A step within one linear piece has solved the equation.
    if (has_same_signs && length > 0.5) break;
    if (!factor()) return false;
    std::vector<double> step = objective_.residual(coefficients_).values;
    for (Index i = 0; i < columns_.rows(); ++i) step[i] = objective_.l2 * (step[i] - residual_[i]);
    factor_.solve(step);
    length = search_line(step, correlations);
    add_multiple(residual_.data(), length, step.data(), columns_.rows());
  }
  polish();
  const Residual left = objective_.residual(coefficients_);
  return objective_.is_minimum(coefficients_, left, correlate(left.values));
}

std::vector<double> DualSolver::correlate(const std::vector<double>& vector) const {
  std::vector<double> result(columns_.size());
  for (Index j = 0; j < columns_.size(); ++j) result[j] = columns_.times(j, vector.data());
  return result;
}

double DualSolver::coefficient(Index j, double correlation) const {
  const double excess = objective_.pull(j, correlation) - objective_.l1;
  return excess > 0 ? std::copysign(excess / objective_.l2, correlation) : 0;
}

bool DualSolver::factor() {
  const Index rows = columns_.rows();
  std::vector<Index> active;
  for (Index j = 0; j < columns_.size(); ++j) {
    if (coefficients_[j] != 0) active.push_back(j);
  }
  const auto fill = [&](Index first, Index count, const Panel& tile) {
    for (Index k = 0; k < count; ++k) {
      const double* column = columns_[active[first + k]];
      for (Index i = 0; i < rows; ++i) tile[i][k] = column[i];
    }
  };
  const DoubleDoubleSymmetric products = row_products(rows, std::ssize(active), fill, schedule_);
  Matrix upper(rows, rows);
  for (Index i = 0; i < rows; ++i) {
    std::copy(products[i].high + i, products[i].high + rows, upper[i] + i);
    upper[i][i] += objective_.l2;
  }
  return factor_.factor(std::move(upper), 0, schedule_);
}

// The share of the step at which the dual stops falling.
double DualSolver::search_line(const std::vector<double>& step,
                               const std::vector<double>& correlations) const {
  const std::vector<double> changes = correlate(step);
  const Index rows = columns_.rows();
  const double at_start =
      dot(step.data(), residual_.data(), rows) - dot(step.data(), objective_.y.data(), rows);
  const auto is_falling = [&](double length) {
    double slope = at_start + (length * squared_length(step));
    for (Index j = 0; j < columns_.size(); ++j) {
      slope += changes[j] * coefficient(j, correlations[j] + (length * changes[j]));
    }
    return slope <= 0;
  };
  double low = 0;
  double high = 1;
  if (is_falling(high)) return high;
  for (int round = 0; round < bisections && low < 0.999 * high; ++round) {
    const double middle = (low + high) / 2;
    (is_falling(middle) ? low : high) = middle;
  }
  return high;
}

// Dividing by a small l2 magnifies the correlations' rounding. Newton steps in the coefficients
// themselves, by Woodbury's identity, take out the part of it that the fit can see.
void DualSolver::polish() {
  for (int round = 0; round < 2; ++round) {
    std::vector<double> slopes = correlate(objective_.residual(coefficients_).values);
    std::vector<double> image(columns_.rows());
    for (Index j = 0; j < columns_.size(); ++j) {
      const double value = coefficients_[j];
      slopes[j] = value == 0 ? 0 : objective_.slope(slopes[j], value, value);
      columns_.add_to(image, slopes[j], j);
    }
    factor_.solve(image);
    for (Index j = 0; j < columns_.size(); ++j) {
      double& value = coefficients_[j];
      if (value == 0) continue;
      const double next = value + ((slopes[j] - columns_.times(j, image.data())) / objective_.l2);
      value = sign_of(next) == sign_of(value) ? next : 0;
    }
  }
}

}  // namespace gramfit
