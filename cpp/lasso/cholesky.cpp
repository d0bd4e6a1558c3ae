#include "lasso/cholesky.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "algebra/rows.hpp"

namespace gramfit {

void GrowingTriangle::append(std::span<const double> column, double diagonal) {
  for (Index i = 0; i < size(); ++i) rows[i].push_back(column[i]);
  rows.push_back({diagonal});
}

std::vector<double> GrowingTriangle::remove(Index position) {
  for (Index i = 0; i < position; ++i) rows[i].erase(rows[i].begin() + (position - i));
  std::vector<double> row = std::move(rows[position]);
  rows.erase(rows.begin() + position);
  return row;
}

bool UpdatedCholesky::factor(Matrix upper, double least_share, const Schedule& schedule) {
  const Index size = upper.rows;
  std::vector<double> least(size);
  for (Index i = 0; i < size; ++i) least[i] = least_share * upper[i][i];
  if (!factor_cholesky(upper, schedule)) return false;
  for (Index i = 0; i < size; ++i) {
    if (!(upper[i][i] * upper[i][i] > least[i])) return false;
  }
  upper_.rows.resize(size);
  for (Index i = 0; i < size; ++i) upper_.rows[i].assign(upper[i] + i, upper[i] + size);
  return true;
}

// Rotations fold the row that left into those below it.
void UpdatedCholesky::remove(Index position) {
  std::vector<double> left = upper_.remove(position);
  for (Index i = position; i < upper_.size(); ++i) {
    std::vector<double>& row = upper_.rows[i];
    double* rest = left.data() + (i - position) + 1;
    const double length = std::hypot(row[0], rest[0]);
    rotate(row.data(), rest, {row[0] / length, rest[0] / length}, std::ssize(row));
  }
}

void UpdatedCholesky::solve_lower(std::span<double> vector, Index first_nonzero) const {
  for (Index i = first_nonzero; i < upper_.size(); ++i) {
    const std::vector<double>& row = upper_.rows[i];
    vector[i] /= row[0];
    add_multiple(vector.data() + i + 1, -vector[i], row.data() + 1, std::ssize(row) - 1);
  }
}

void UpdatedCholesky::solve_upper(std::span<double> vector) const {
  for (Index i = upper_.size() - 1; i >= 0; --i) {
    const std::vector<double>& row = upper_.rows[i];
    const double later = dot(row.data() + 1, vector.data() + i + 1, std::ssize(row) - 1);
    vector[i] = (vector[i] - later) / row[0];
  }
}

void UpdatedCholesky::multiply(std::span<double> vector) const {
  for (Index i = 0; i < upper_.size(); ++i) {
    vector[i] = dot(upper_.rows[i].data(), vector.data() + i, upper_.size() - i);
  }
}

double UpdatedCholesky::effective_rank(double ridge) const {
  const Index size = upper_.size();
  auto result = static_cast<double>(size);
  std::vector<double> row(size);
  for (Index i = 0; ridge > 0 && i < size; ++i) {
    std::ranges::fill(row, 0);
    row[i] = std::sqrt(ridge);
    solve_lower(row, i);
    result -= dot(row.data(), row.data(), size);
  }
  return std::max(result, 0.0);
}

}  // namespace gramfit
