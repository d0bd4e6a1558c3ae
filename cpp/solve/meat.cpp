#include "solve/meat.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "run/ranges.hpp"

namespace gramfit {
namespace {

// A quadratic form in double keeps 10 digits while it is at least this share of its terms.
constexpr double least_share = 1e-6;

double dot(const double* a, const double* b, Index count) {
  return std::transform_reduce(a, a + count, b, 0.0);
}

}  // namespace

Meat::Meat(WhitenedRows rows, Index level_count, const Schedule& schedule)
    : dense_(std::move(rows.dense)),
      by_level_(level_count),
      gram_(dense_.columns, dense_.columns),
      level_products_(level_count, dense_.columns),
      norms_(dense_.columns),
      level_norms_(level_count) {
  const Index width = dense_.columns;
  Matrix columns(width, dense_.rows);
  for (Index row = 0; row < dense_.rows; ++row) {
    for (Index j = 0; j < width; ++j) columns[j][row] = dense_[row][j];
    for (const auto& [level, value] : rows.levels[row]) by_level_[level].push_back({row, value});
  }
  run_ranges(width, schedule, [&](Index first, Index last) {
    multiply_by_transpose(columns.view(first, last), columns.view(), gram_[first], width);
    for (Index j = first; j < last; ++j) norms_[j] = std::sqrt(gram_[j][j]);
  });
  run_ranges(level_count, schedule, [&](Index first, Index last) {
    for (Index level = first; level < last; ++level) {
      double squares = 0;
      double* products = level_products_[level];
      for (const auto& [row, value] : by_level_[level]) {
        const double share = value.high;
        const double* others = dense_[row];
        squares += share * share;
        for (Index j = 0; j < width; ++j) products[j] += share * others[j];
      }
      level_norms_[level] = std::sqrt(squares);
    }
  });
  for (const auto* list : {&norms_, &level_norms_}) {
    for (const double norm : *list) largest_ = std::max(largest_, norm);
  }
}

double Meat::form(const double* dense, const double* product, const SparseRow& levels) const {
  const Index width = dense_.columns;
  double sum = dot(dense, product, width);
  double size = 0;
  for (Index j = 0; j < width; ++j) size += std::abs(dense[j]) * norms_[j];
  for (const auto& [level, value] : levels) {
    const double own = std::abs(value.high) * level_norms_[level];
    sum += (2 * value.high * dot(dense, level_products_[level], width)) + (own * own);
    size += own;
  }
  if (sum >= least_share * size * size) return sum;
  // Too much cancels, which costs only half as many digits if it happens before the squaring.
  std::vector<double> terms(dense_.rows);
  multiply_by_transpose({dense, 1, width, width}, dense_.view(), terms.data(), dense_.rows);
  for (const auto& [level, share] : levels) {
    for (const auto& [row, value] : by_level_[level]) terms[row] += share.high * value.high;
  }
  return dot(terms.data(), terms.data(), dense_.rows);
}

std::vector<double> Meat::ratios(const WhitenedRows& rows, const Schedule& schedule) const {
  const Index width = dense_.columns;
  std::vector<double> result(rows.dense.rows);
  if (dense_.rows == 0) return result;
  run_ranges(rows.dense.rows, schedule, [&](Index first, Index last) {
    // Rows of unit length keep the products in range, whatever the columns' units.
    Matrix units(last - first, width);
    std::vector<double> scales(units.rows);
    for (Index i = 0; i < units.rows; ++i) {
      const double squares = squared_norm(rows, first + i);
      scales[i] = squares > 0 ? 1 / std::sqrt(squares) : 0;
      for (Index j = 0; j < width; ++j) units[i][j] = rows.dense[first + i][j] * scales[i];
    }
    Matrix products(units.rows, width);
    multiply_by_transpose(units.view(), gram_.view(), products[0], width);
    SparseRow levels;
    for (Index i = 0; i < units.rows; ++i) {
      levels = rows.levels[first + i];
      for (Entry& entry : levels) entry.value.high *= scales[i];
      result[first + i] = form(units[i], products[i], levels);
    }
  });
  return result;
}

Matrix Meat::root(const Matrix& whitened) const {
  refuse_huge_matrix(whitened.rows, dense_.rows);
  const Index levels = std::ssize(by_level_);
  const Index first_slope = std::min<Index>(levels, 1);
  Matrix dense(whitened.rows, dense_.columns);
  for (Index i = 0; i < whitened.rows; ++i) {
    std::copy_n(whitened[i], first_slope, dense[i]);
    std::copy(whitened[i] + levels, whitened[i + 1], dense[i] + first_slope);
  }
  Matrix result(whitened.rows, dense_.rows);
  multiply_by_transpose(dense.view(), dense_.view(), result[0], dense_.rows);
  for (Index i = 0; i < whitened.rows; ++i) {
    for (Index level = 1; level < levels; ++level) {
      const double share = whitened[i][level];
      if (share == 0) continue;
      for (const auto& [row, value] : by_level_[level]) result[i][row] += share * value.high;
    }
  }
  return result;
}

}  // namespace gramfit
