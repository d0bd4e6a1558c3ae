#include "lasso/active_set.hpp"

#include <algorithm>
#include <utility>

namespace gramfit {
namespace {

// A pivot under this share of its column's squares has lost too many digits in the subtraction.
constexpr double least_pivot_share = 1e-5;

}  // namespace

std::vector<Index> ActiveSet::set_ridge(double ridge, const Schedule& schedule) {
  if (std::exchange(ridge_, ridge) == ridge) return {};
  Matrix upper(size(), size());
  for (Index i = 0; i < size(); ++i) {
    std::ranges::copy(products_.rows[i], upper[i] + i);
    upper[i][i] += ridge;
  }
  if (factor_.factor(std::move(upper), least_pivot_share, schedule)) return {};
  products_ = {};
  factor_ = {};
  std::vector<Index> dependent;
  for (const Index column : std::exchange(members_, {})) {
    if (add(column)) dependent.push_back(column);
  }
  return dependent;
}

std::optional<std::vector<double>> ActiveSet::add(Index column, std::span<const double> known) {
  std::vector<double> products(size());
  std::ranges::copy(known, products.begin());
  for (Index i = std::ssize(known); i < size(); ++i)
    products[i] = columns_.product(members_[i], column);
  const double squares = columns_.product(column, column);
  std::vector<double> entries = products;
  factor_.solve_lower(entries);
  double pivot = squares + ridge_ - squared_length(entries);
  if (!(pivot > least_pivot_share * (squares + ridge_))) {
    factor_.solve_upper(entries);
    pivot = refine(column, entries);
    double terms = columns_.norm(column);
    for (Index i = 0; i < size(); ++i) terms += std::abs(entries[i]) * columns_.norm(members_[i]);
    if (!(std::sqrt(pivot) > dependence_share * terms)) return entries;
    factor_.multiply(entries);
  }
  members_.push_back(column);
  products_.append(products, squares);
  factor_.append(entries, std::sqrt(pivot));
  return std::nullopt;
}

// Corrects a column's regression on the members against the columns themselves, which gives the
// factor the accuracy of QR. The result is the sum of squares that is left.
double ActiveSet::refine(Index column, std::vector<double>& combination) const {
  constexpr int corrections = 2;
  std::vector<double> step(size());
  for (int round = 0;; ++round) {
    std::vector<double> left(columns_.rows());
    columns_.add_to(left, 1, column);
    double penalty = ridge_;
    for (Index i = 0; i < size(); ++i) {
      columns_.add_to(left, -combination[i], members_[i]);
      penalty += ridge_ * combination[i] * combination[i];
    }
    if (round == corrections) return squared_length(left) + penalty;
    for (Index i = 0; i < size(); ++i) {
      step[i] = columns_.times(members_[i], left.data()) - (ridge_ * combination[i]);
    }
    factor_.solve(step);
    add_multiple(combination.data(), 1, step.data(), size());
  }
}

void ActiveSet::remove(Index position) {
  members_.erase(members_.begin() + position);
  products_.remove(position);
  factor_.remove(position);
}

}  // namespace gramfit
