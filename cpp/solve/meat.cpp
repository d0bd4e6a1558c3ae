#include "solve/meat.hpp"

#include <algorithm>
#include <cmath>

#include "algebra/product.hpp"
#include "algebra/rows.hpp"
#include "design/memory_limit.hpp"
#include "run/ranges.hpp"

namespace gramfit {
namespace {

// Rows of unit length keep the products in range, whatever the columns' units.
WhitenedRows of_unit_length(const WhitenedRows& rows, Index first, Index last) {
  WhitenedRows units{{last - first, rows.dense.columns},
                     {rows.levels.begin() + first, rows.levels.begin() + last}};
  std::copy(rows.dense[first], rows.dense[last], units.dense[0]);
  for (Index i = 0; i < units.dense.rows; ++i) make_unit_length(units, i);
  return units;
}

// Of two lists that are in the order of their columns.
double sparse_dot(const SparseRow& a, const SparseRow& b) {
  double sum = 0;
  auto other = b.begin();
  for (const auto& [column, value] : a) {
    while (other != b.end() && other->column < column) ++other;
    if (other != b.end() && other->column == column) sum += value.high * other->value.high;
  }
  return sum;
}

// Replaces the negative `ratios`, from each row's product with every u. It spoils `units`.
void fill_in_by_terms(const Matrix& dense, const SparseRows& by_level, WhitenedRows& units,
                      double* ratios) {
  std::vector<Index> left;
  for (Index i = 0; i < units.dense.rows; ++i) {
    if (ratios[i] >= 0) continue;
    if (std::ssize(left) < i)
      std::copy_n(units.dense[i], dense.columns, units.dense[std::ssize(left)]);
    left.push_back(i);
  }
  if (left.empty()) return;
  Matrix terms(std::ssize(left), dense.rows);
  multiply_by_transpose(units.dense.view(0, terms.rows), dense.view(), terms[0], dense.rows);
  for (Index k = 0; k < terms.rows; ++k) {
    for (const auto& [level, share] : units.levels[left[k]]) {
      for (const auto& [row, value] : by_level[level]) terms[k][row] += share.high * value.high;
    }
    ratios[left[k]] = dot(terms[k], terms[k], dense.rows);
  }
}

}  // namespace

Meat::Meat(WhitenedRows rows, const Arrangement& arrangement)
    : arrangement_(arrangement),
      dense_(std::move(rows.dense)),
      by_level_(arrangement.level_count()),
      norms_(dense_.columns),
      level_norms_(arrangement.level_count()) {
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
  Products products{{width, width},
                    {std::ssize(by_level_), width},
                    {std::ssize(by_level_), arrangement_.block_width}};
  const Matrix columns = transposed(dense_);
  run_ranges(width, schedule, [&](Index first, Index last) {
    multiply_by_transpose(columns.view(first, last), columns.view(), products.dense[first], width);
  });
  run_ranges(products.levels.rows, schedule, [&](Index first, Index last) {
    for (Index level = first; level < last; ++level) {
      for (const auto& [row, value] : by_level_[level]) {
        add_multiple(products.levels[level], value.high, dense_[row], width);
      }
      for (Index start = arrangement_.block_start(level), k = start; k <= level; ++k)
        products.blocks[level][k - start] = sparse_dot(by_level_[level], by_level_[k]);
    }
  });
  return products;
}

void Meat::multiply(const Products& products, const WhitenedRows& units, Index first, Index last,
                    double* out) const {
  const Index width = dense_.columns;
  multiply_by_transpose(units.dense.view(first, last), products.dense.view(), out, width);
  for (Index i = first; i < last; ++i, out += width) {
    for (const auto& [level, share] : units.levels[i])
      add_multiple(out, share.high, products.levels[level], width);
  }
}

Matrix Meat::dense_products(const WhitenedRows& units, const Schedule& schedule) const {
  const Products& all = products(schedule);
  Matrix result(units.dense.rows, dense_.columns);
  run_ranges(result.rows, schedule,
             [&](Index first, Index last) { multiply(all, units, first, last, result[first]); });
  return result;
}

double Meat::form(const WhitenedRows& units, Index z, const double* product, Index y) const {
  return form(products({}), units, z, product, y);
}

double Meat::form(const Products& products, const WhitenedRows& units, Index z,
                  const double* product, Index y) const {
  double sum = dot(product, units.dense[y], dense_.columns);
  for (const auto& [level, share] : units.levels[y]) {
    const Index start = arrangement_.block_start(level);
    double own = dot(units.dense[z], products.levels[level], dense_.columns);
    for (const auto& [other, its] : units.levels[z])
      own += its.high * products.blocks[std::max(level, other)][std::min(level, other) - start];
    sum += share.high * own;
  }
  return sum;
}

double Meat::size_of_terms(const WhitenedRows& units, Index row) const {
  const double* dense = units.dense[row];
  double size = 0;
  for (Index j = 0; j < dense_.columns; ++j) size += std::abs(dense[j]) * norms_[j];
  for (const auto& [level, share] : units.levels[row])
    size += std::abs(share.high) * level_norms_[level];
  return size;
}

// A row's product with each u gives its ratio, and what cancels there costs only half the digits
// that it does in M. M pays only for many rows, and for far more u than it has columns.
std::vector<double> Meat::ratios(const WhitenedRows& rows, const Schedule& schedule) const {
  const Index width = dense_.columns;
  if (dense_.rows == 0) return std::vector<double>(rows.dense.rows);
  std::vector<double> result(rows.dense.rows, -1);
  const Products* all =
      rows.dense.rows > 16 && dense_.rows > (2 * width) + 16 ? &products(schedule) : nullptr;
  run_ranges(rows.dense.rows, schedule, [&](Index first, Index last) {
    WhitenedRows units = of_unit_length(rows, first, last);
    if (all != nullptr) {
      Matrix times_meat(last - first, width);
      multiply(*all, units, 0, times_meat.rows, times_meat[0]);
      for (Index i = 0; i < times_meat.rows; ++i) {
        const double sum = form(*all, units, i, times_meat[i], i);
        const double size = size_of_terms(units, i);
        if (sum >= least_share_of_form * size * size) result[first + i] = sum;
      }
    }
    fill_in_by_terms(dense_, by_level_, units, &result[first]);
  });
  return result;
}

Matrix Meat::root(const Matrix& whitened) const {
  refuse_excess_memory(whitened.rows * dense_.rows,
                       {{whitened.rows, "contrasts"}, {dense_.rows, "coefficients"}});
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
