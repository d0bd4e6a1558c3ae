#include "solve/meat.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "algebra/product.hpp"
#include "algebra/rows.hpp"
#include "run/ranges.hpp"

namespace gramfit {
namespace {

// A quadratic form in double keeps 10 digits while it is at least this share of its terms.
constexpr double least_share = 1e-6;

}  // namespace

Meat::Meat(WhitenedRows rows, Index level_count)
    : dense_(std::move(rows.dense)),
      by_level_(level_count),
      norms_(dense_.columns),
      level_norms_(level_count) {
  for (Index row = 0; row < dense_.rows; ++row) {
    const double* values = dense_[row];
    for (Index j = 0; j < dense_.columns; ++j) norms_[j] += values[j] * values[j];
    for (const auto& [level, value] : rows.levels[row]) {
      by_level_[level].push_back({row, value});
      level_norms_[level] += value.high * value.high;
    }
  }
  for (auto* list : {&norms_, &level_norms_}) {
    for (double& norm : *list) {
      norm = std::sqrt(norm);
      largest_ = std::max(largest_, norm);
    }
  }
}

Meat::Products Meat::find_products(const Schedule& schedule) const {
  const Index width = dense_.columns;
  Products products{{width, width}, {std::ssize(by_level_), width}};
  const Matrix columns = transposed(dense_);
  run_ranges(width, schedule, [&](Index first, Index last) {
    multiply_by_transpose(columns.view(first, last), columns.view(), products.dense[first], width);
  });
  run_ranges(products.levels.rows, schedule, [&](Index first, Index last) {
    for (Index level = first; level < last; ++level) {
      for (const auto& [row, value] : by_level_[level]) {
        add_multiple(products.levels[level], value.high, dense_[row], width);
      }
    }
  });
  return products;
}

double Meat::form(const Products& products, const double* dense, const double* product,
                  const SparseRow& levels) const {
  const Index width = dense_.columns;
  double sum = dot(dense, product, width);
  double size = 0;
  for (Index j = 0; j < width; ++j) size += std::abs(dense[j]) * norms_[j];
  for (const auto& [level, value] : levels) {
    const double own = std::abs(value.high) * level_norms_[level];
    sum += (2 * value.high * dot(dense, products.levels[level], width)) + (own * own);
    size += own;
  }
  return sum >= least_share * size * size ? sum : -1;
}

// A row's product with each u gives its ratio, and what cancels there costs only half the digits
// that it does in M. M pays only for many rows, and for far more u than it has columns.
std::vector<double> Meat::ratios(const WhitenedRows& rows, const Schedule& schedule) const {
  const Index width = dense_.columns;
  if (dense_.rows == 0) return std::vector<double>(rows.dense.rows);
  std::vector<double> result(rows.dense.rows, -1);
  const Products* products = rows.dense.rows > 16 && dense_.rows > (2 * width) + 16
                                 ? &products_.get([&] { return find_products(schedule); })
                                 : nullptr;
  run_ranges(rows.dense.rows, schedule, [&](Index first, Index last) {
    // Rows of unit length keep the products in range, whatever the columns' units.
    Matrix units(last - first, width);
    std::vector<double> scales(units.rows);
    for (Index i = 0; i < units.rows; ++i) {
      const double squares = squared_norm(rows, first + i);
      scales[i] = squares > 0 ? 1 / std::sqrt(squares) : 0;
      for (Index j = 0; j < width; ++j) units[i][j] = rows.dense[first + i][j] * scales[i];
    }
    Matrix times_meat(products == nullptr ? 0 : units.rows, width);
    if (products != nullptr)
      multiply_by_transpose(units.view(), products->dense.view(), times_meat[0], width);
    std::vector<Index> left;
    SparseRow levels;
    for (Index i = 0; i < units.rows; ++i) {
      if (products != nullptr) {
        levels = rows.levels[first + i];
        for (Entry& entry : levels) entry.value.high *= scales[i];
        result[first + i] = form(*products, units[i], times_meat[i], levels);
      }
      if (result[first + i] >= 0) continue;
      std::memmove(units[std::ssize(left)], units[i], width * sizeof(double));
      left.push_back(i);
    }
    if (left.empty()) return;
    Matrix terms(std::ssize(left), dense_.rows);
    multiply_by_transpose(units.view(0, terms.rows), dense_.view(), terms[0], dense_.rows);
    for (Index k = 0; k < terms.rows; ++k) {
      const Index i = left[k];
      for (const auto& [level, share] : rows.levels[first + i]) {
        for (const auto& [row, value] : by_level_[level])
          terms[k][row] += share.high * scales[i] * value.high;
      }
      result[first + i] = dot(terms[k], terms[k], dense_.rows);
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
