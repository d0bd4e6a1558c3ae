#include "lasso/cholesky.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "algebra/rows.hpp"

namespace gramfit {
namespace {

constexpr Index band = 4;  // rows that a triangular solve takes at once

}  // namespace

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

// A vector read waits long for the unaligned writes before it, so several rows share each pass.
void UpdatedCholesky::solve_lower(std::span<double> vector, Index first_nonzero) const {
  const Index size = upper_.size();
  for (Index top = first_nonzero; top < size; top += band) {
    const Index end = std::min(top + band, size);
    std::array<const double*, band> rows{};  // from the column `end` on
    std::array<double, band> solved{};
    for (Index i = 0; i < end - top; ++i) {
      double rest = vector[top + i];
      for (Index k = 0; k < i; ++k) rest -= solved[k] * upper_.rows[top + k][i - k];
      vector[top + i] = solved[i] = rest / upper_.rows[top + i][0];
      rows[i] = upper_.rows[top + i].data() + (end - top - i);
    }
    double* later = vector.data() + end;
    const auto subtract_at = [&]<typename Value>(Index j, Value rest) {
      for (Index i = 0; i < band; ++i)
        rest = multiply_add(broadcast<Value>(-solved[i]), load<Value>(rows[i] + j), rest);
      store(later + j, rest);
    };
    Index j = 0;
    for (; j + lanes <= size - end; j += lanes) subtract_at(j, load(later + j));
    for (; j < size - end; ++j) subtract_at(j, later[j]);
  }
}

// Likewise, and the products of several rows need not wait for each other.
void UpdatedCholesky::solve_upper(std::span<double> vector) const {
  const Index size = upper_.size();
  for (Index end = size; end > 0; end -= band) {
    const Index top = std::max<Index>(end - band, 0);
    std::array<double, band> rests{};
    for (Index i = top; i < end; ++i) {
      rests[i - top] =
          vector[i] - dot(upper_.rows[i].data() + (end - i), vector.data() + end, size - end);
    }
    for (Index i = end - 1; i >= top; --i) {
      const std::vector<double>& row = upper_.rows[i];
      double rest = rests[i - top];
      for (Index k = end - 1; k > i; --k) rest -= row[k - i] * vector[k];
      vector[i] = rest / row[0];
    }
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
