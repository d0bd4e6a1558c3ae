#include "ridge/dual.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "algebra/row_products.hpp"
#include "kernels/exact_gram.hpp"
#include "kernels/transpose.hpp"
#include "run/ranges.hpp"
#include "validation/reduced_rows.hpp"

namespace gramfit {
namespace {

// Rounding errors grow by at most the trace of the unit-diagonal system's inverse. These leave the
// degrees of freedom about 11 digits, from the fast kernel's products and from the exact kernel's.
constexpr double most_fast_growth = 2e5;
constexpr double most_exact_growth = 1e20;

}  // namespace

DualRidge::DualRidge(const StoredRows& stored, const Layout& layout, const PenaltyOptions& options,
                     const Schedule& schedule)
    : stored_(stored),
      layout_(layout),
      schedule_(schedule),
      has_free_intercept_(layout.intercept && !options.penalize_intercept),
      ones_(2, rows()) {
  const double weight = stored.kept.weight;
  origin.reserve(layout.plain.size());
  gains_.reserve(layout.plain.size());
  for (const Index column : layout.plain.dense_columns) {
    const ColumnSummary& summary = stored.summaries[column];
    origin.push_back(has_free_intercept_ ? summary.mean.high : 0);
    const double scale = options.standardize
                             ? standard_scale(summary.squares(layout.intercept, weight), weight,
                                              layout.intercept ? summary.mean.high : 0)
                             : 1;
    gains_.push_back(1 / (scale * scale));
  }
  // Columns have so few entries that loops over them would mostly wait for their branches, unless
  // those of one length come together.
  constexpr std::size_t longest_sorted = 16;
  std::array<std::vector<SparseColumn>, longest_sorted> by_length;
  for (Index j = 0; j < slope_count(); ++j) {
    const auto entries = stored.few_entries(layout.plain.dense_columns[j]);
    if (!entries) dense_.push_back(j);
    if (!entries || entries->empty()) continue;
    by_length[std::min(entries->size(), longest_sorted) - 1].push_back({j, *entries});
    entry_count_ += std::ssize(*entries);
  }
  sparse_.reserve(slope_count() - std::ssize(dense_));
  for (const auto& some : by_length) sparse_.insert(sparse_.end(), some.begin(), some.end());
}

void DualRidge::read_column(Index position, DoubleDoubleRow out, Buffer& scratch) const {
  const Index column = layout_.plain.dense_columns[position];
  const double* values = stored_.column(column, stored_.kept, scratch);
  const double shift = -origin[position];
  for (Index i = 0, count = rows(); i < count; ++i) out.set(i, exact_sum(values[i], shift));
}

// A column of Z G^½, rounded.
void DualRidge::read_scaled_column(Index position, double* out, Buffer& scratch) const {
  const Index column = layout_.plain.dense_columns[position];
  const double* values = stored_.column(column, stored_.kept, scratch);
  const double shift = origin[position];
  const double scale = std::sqrt(gains_[position]);
  for (Index i = 0, count = rows(); i < count; ++i) out[i] = (values[i] - shift) * scale;
}

DoubleDoubleSymmetric DualRidge::fast_products() const {
  const Index count = rows();
  const auto fill = [&](Index first, Index width, const Panel& tile) {
    Buffer scratch;
    const Panel block(count, lanes);
    std::fill(block[0], block[lanes], 0);
    std::array<const double*, lanes> columns;
    for (Index left = 0; left < width; left += lanes) {
      for (Index k = 0; k < lanes; ++k) {
        read_scaled_column(dense_[first + std::min(left + k, width - 1)], block[k], scratch);
        columns[k] = block[k];
      }
      for (Index top = 0; top < count; top += lanes) {
        const std::array square = rows_of<Vector>(columns.data(), top);
#pragma GCC unroll 8
        for (Index i = 0; i < lanes; ++i) {
          if (top + i < count) store(tile[top + i] + left, square[i]);
        }
      }
    }
  };
  DoubleDoubleSymmetric result = dense_.empty()
                                     ? DoubleDoubleSymmetric(count)
                                     : row_products(count, std::ssize(dense_), fill, schedule_);
  add_sparse_products(result);
  return result;
}

// Without rounding. Each thread takes some rows of the products.
void DualRidge::add_sparse_products(DoubleDoubleSymmetric& products) const {
  if (sparse_.empty()) return;
  run_ranges(rows(), schedule_, [&](Index first, Index last) {
    for (const auto& [j, entries] : sparse_) {
      auto entry = std::ranges::lower_bound(entries, first, {}, &SparseColumns::Entry::row);
      for (; entry != entries.end() && entry->row < last; ++entry) {
        const DoubleDouble scaled = exact_product(gains_[j], entry->value);
        const DoubleDoubleRow out = products[entry->row];
        for (const auto& other : std::span(entry, entries.end()))
          out.add(other.row, loose_product(scaled, {other.value}));
      }
    }
  });
}

DoubleDoubleSymmetric DualRidge::exact_products() const {
  constexpr Index length = 128;
  DoubleDoubleSymmetric result(rows());
  ExactGram kernel(length, rows(), true);
  DoubleDoubleMatrix tile(rows(), length);
  DoubleDoubleMatrix column(1, rows());
  Buffer gains(length);
  Buffer scratch;
  for (Index first = 0; first < std::ssize(dense_); first += length) {
    if (schedule_.poll) schedule_.poll();
    const Index count = std::min(length, std::ssize(dense_) - first);
    for (Index j = 0; j < count; ++j) {
      gains[j] = gains_[dense_[first + j]];
      read_column(dense_[first + j], column[0], scratch);
      for (Index i = 0; i < rows(); ++i) tile[i].set(j, column[0][i]);
    }
    for (Index i = 0; i < rows(); ++i) {
      kernel.set_column(i, tile[i].high, tile[i].low, 0, gains.data(), count);
    }
    kernel.add_to(Trapezoid(rows(), rows()), result[0].high, count);
  }
  add_sparse_products(result);
  return result;
}

void DualRidge::set_penalties(double alpha) {
  penalties_.clear();
  for (const double weight : stored_.kept.weights) {
    penalties_.push_back(DoubleDouble{alpha} / DoubleDouble{weight});
  }
}

bool DualRidge::factor(double alpha) {
  if (!(alpha > 0)) return false;
  set_penalties(alpha);
  if (!products_) products_ = fast_products();
  if (!are_products_exact_) {
    if (factor(*products_, most_fast_growth)) return true;
    products_ = exact_products();
    are_products_exact_ = true;
  }
  return factor(*products_, most_exact_growth);
}

// A penalised intercept is a column of ones, which adds 1 to every product. A free one makes any
// such constant harmless, and one of the right size cures the singularity that centring causes.
bool DualRidge::factor(DoubleDoubleSymmetric system, double most_growth) {
  const auto count = static_cast<double>(rows());
  double constant = layout_.intercept && !has_free_intercept_ ? 1 : 0;
  for (Index i = 0; has_free_intercept_ && i < rows(); ++i) {
    constant += system[i].high[i] / count / count;
  }
  ones_.set_zero();
  std::fill_n(ones_[0].high, rows(), 1);
  for (Index i = 0; i < rows(); ++i) {
    add_scaled(system[i], {constant}, ones_[0], i, rows());
    system[i].add(i, penalties_[i]);
  }
  factorization_ = Factorization(system, std::vector<double>(rows()), schedule_);
  factorization_.add_solution(ones_[0], ones_[1]);
  const double total = dot(ones_[0], ones_[1], rows()).high;
  const std::vector<double> inverse = factorization_.inverse_diagonal();
  double growth = 0;
  effective_df_ = 0;
  for (Index i = 0; i < rows(); ++i) {
    growth += factorization_.keeps(i) ? inverse[i] * system[i].high[i] : INFINITY;
    const double of_mean = has_free_intercept_ ? ones_[1].high[i] / total * ones_[1].high[i] : 0;
    effective_df_ += 1 - (penalties_[i].high * (inverse[i] - of_mean));
  }
  return growth <= most_growth;
}

}  // namespace gramfit
