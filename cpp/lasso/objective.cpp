#include "lasso/objective.hpp"

#include <algorithm>
#include <utility>

#include "columns/errors.hpp"
#include "run/ranges.hpp"

namespace gramfit {
namespace {

constexpr double most_gap = 1e-12;

// How far rounding may have moved a correlation, relative to the terms that it is summed from.
// Without this allowance no residual would be feasible for the dual when l1 is 0.
constexpr double correlation_rounding = 0x1p-40;

}  // namespace

ColumnList::ColumnList(Columns x, const std::function<bool(Index)>& is_constant, Index kept_rows,
                       const Schedule& schedule)
    : values_(std::move(x)), lengths_(size()), norms_(size()) {
  run_ranges(size(), schedule, [&](Index first, Index last) {
    for (Index j = first; j < last; ++j) {
      lengths_[j] = is_constant(j) ? kept_rows : rows();
      while (lengths_[j] > 0 && values_[j][lengths_[j] - 1] == 0) --lengths_[j];
      norms_[j] = std::sqrt(times(j, values_[j]));
    }
  });
}

// Each of the others is read once for several columns, since reading them is what takes the time.
Matrix ColumnList::products(std::span<const Index> some, std::span<const Index> others) const {
  constexpr Index at_once = 4;
  Matrix result(std::ssize(some), std::ssize(others));
  for (Index top = 0; top < result.rows; top += at_once) {
    const std::span columns = some.subspan(top, std::min(at_once, result.rows - top));
    for (Index k = 0; k < result.columns; ++k) {
      for (Index i = 0; i < std::ssize(columns); ++i)
        result[top + i][k] = product(others[k], columns[i]);
    }
  }
  return result;
}

Residual Objective::residual(std::span<const double> coefficients) const {
  Residual result{{y.begin(), y.end()}, std::sqrt(squared_length(y))};
  for (Index j = 0; j < columns.size(); ++j) {
    if (coefficients[j] == 0) continue;
    columns.add_to(result.values, -coefficients[j], j);
    result.term_size += std::abs(coefficients[j]) * columns.norm(j);
  }
  return result;
}

// The l2 penalty counts as a made-up row for each column, which leaves a lasso. Its dual point is
// the residual, shrunk until no column pulls by more than l1.
bool Objective::is_minimum(std::span<const double> coefficients, const Residual& left,
                           std::span<const double> correlations) const {
  const auto net = [&](Index j) { return correlations[j] - (l2 * coefficients[j]); };
  const auto allowance = [&](Index j) {
    return correlation_rounding * columns.norm(j) * left.term_size;
  };
  double most = l1;
  for (Index j = 0; j < columns.size(); ++j) most = std::max(most, pull(j, net(j)) - allowance(j));
  const double share = most > l1 ? l1 / most : 1;
  double squares = squared_length(left.values);
  double gap = 0;
  for (Index j = 0; j < columns.size(); ++j) {
    const double value = coefficients[j];
    if (value == 0) continue;
    squares += l2 * value * value;
    const double support = (value > 0 ? net(j) : -net(j)) + allowance(j);
    gap += std::abs(value) * std::max(l1 - (share * support), 0.0);
  }
  gap += (1 - share) * (1 - share) * squares / 2;
  return gap <= most_gap * squared_length(y) / 2;
}

void refuse_unconverged() {
  throw DataError(
      "the fit did not converge: its duality gap stays open. Use a larger alpha or "
      "standardize=True, or leave out columns that nearly repeat others.");
}

}  // namespace gramfit
