#include "accumulate/cell_totals.hpp"

#include <algorithm>
#include <array>
#include <numeric>
#include <set>
#include <utility>

#include "kernels/transpose.hpp"

namespace gramfit {
namespace {

// Adds to the sums whose high parts are at `high`, and whose low parts are `stride` further on.
[[gnu::always_inline]] inline void add_compensated(double* high, Index stride, Vector values) {
  const Double<Vector> sum = exact_sum(load(high), values);
  store(high, sum.high);
  store(high + stride, load(high + stride) + sum.low);
}

// Up to here, going through a tile once for each pair of cells beats adding row by row.
constexpr Index most_masked_cells = 16;

// The fast kernel's way: each cell's sums are dot products of the columns with its indicator.
void add_masked(const double* const* columns, const std::int32_t* numbers, Index rows, Index cells,
                double* sums, Index stride) {
  constexpr Index together = 2;
  std::array<double, tile_rows> cell_of;
  std::copy_n(numbers, round_up(rows, lanes), cell_of.begin());
  for (Index j = 0; j < stride; j += lanes) {  // outermost, so that the columns stay in the cache
    for (Index first = 0; first < cells; first += together) {
      Vector products[together][lanes] = {};
      for (Index row = 0; row < rows; row += lanes) {
        const Vector cell = load(&cell_of[row]) - static_cast<double>(first);
        const Vector scale = load(columns[0] + row);
        const std::array indicators{cell == 0 ? scale : Vector{}, cell == 1 ? scale : Vector{}};
#pragma GCC unroll 8
        for (Index k = 0; k < lanes; ++k) {
          const Vector values = in_register(load(columns[j + k] + row));
          products[0][k] = multiply_add(indicators[0], values, products[0][k]);
          products[1][k] = multiply_add(indicators[1], values, products[1][k]);
        }
      }
      double* high = sums + (2 * stride * first) + j;
      add_compensated(high, stride, sum_each(products[0]));
      if (first + 1 < cells) add_compensated(high + (2 * stride), stride, sum_each(products[1]));
    }
  }
}

double* find_cell(Moments& moments, std::size_t table, const std::int32_t* codes,
                  std::vector<std::int32_t>& key) {
  const CellSums& layout = moments.plan().tables[table];
  key.resize(layout.factors.size());
  for (std::size_t i = 0; i < key.size(); ++i) key[i] = codes[layout.factors[i]];
  return moments.tables[table].find_or_add(key.data(), layout.shape);
}

std::vector<Index> every_table(const Plan& plan) {
  std::vector<Index> tables(plan.tables.size());
  std::iota(tables.begin(), tables.end(), 0);
  return tables;
}

Index stride_for(const Plan& plan, std::span<const Index> tables) {
  const auto has_numbers = [&](Index t) { return plan.tables[t].shape.width() > 1; };
  const bool needs_numbers =
      tables.size() == plan.tables.size() || std::ranges::any_of(tables, has_numbers);
  return needs_numbers ? round_up(plan.width(), std::max(lanes, row_quantum)) : 1;
}

}  // namespace

std::vector<Index> factors_of(const Plan& plan, std::span<const Index> tables) {
  std::set<Index> factors;
  for (const Index t : tables) {
    factors.insert(plan.tables[t].factors.begin(), plan.tables[t].factors.end());
  }
  return {factors.begin(), factors.end()};
}

CellTotals::CellTotals(const Plan& plan, Index rows) : CellTotals(plan, every_table(plan), rows) {}

CellTotals::CellTotals(const Plan& plan, std::vector<Index> tables, Index rows)
    : plan_(&plan),
      tables_(std::move(tables)),
      factors_(factors_of(plan, tables_)),
      codes_(factors_.size()),
      stride_(stride_for(plan, tables_)),
      expected_rows_(rows),
      cells_(std::ssize(factors_), rows),
      columns_(2 * stride_, zeros.data()) {}

void CellTotals::number(std::span<const std::int32_t* const> codes, const double* weight,
                        Index rows, std::int32_t* numbers) {
  for (std::size_t i = 0; i < factors_.size(); ++i) codes_[i] = codes[factors_[i]];
  cells_.number(codes_, weight, rows, numbers);
  std::fill(numbers + rows, numbers + round_up(rows, lanes), 0);
  rows_ += rows;
  sums_.resize(2 * stride_ * size());
}

void CellTotals::add_weights(const Tile& tile) {
  std::array<std::int32_t, tile_rows> numbers;
  number(tile.codes, tile.weight, tile.rows, numbers.data());
  if (size() == 0) return;
  double* sums = sums_.data();
  const double* weight = tile.weight == nullptr ? ones.data() : tile.weight;
  for (Index row = 0, rows = tile.rows; row < rows; ++row) {
    double* cell = sums + (2 * Index{numbers[row]});
    DoubleDoubleRow{cell, cell + 1}.add(0, {weight[row]});
  }
}

template <bool Exact, bool Scaled>
void CellTotals::add(std::span<const std::int32_t* const> codes, const double* weight, Index rows) {
  std::array<std::int32_t, tile_rows> numbers;
  number(codes, weight, rows, numbers.data());
  if (size() == 0) return;
  const Index stride = stride_;
  double* sums = sums_.data();
  const double* const* columns = columns_.data();
  if (!Exact && size() <= most_masked_cells) {
    add_masked(columns, numbers.data(), rows, size(), sums, stride);
    return;
  }
  for (Index row = 0; row < rows; row += lanes) {
    for (Index j = 0; j < stride; j += lanes) {
      const std::array highs = rows_of<Vector>(columns + j, row);
      const std::array lows = Exact ? rows_of<Vector>(columns + stride + j, row) : highs;
#pragma GCC unroll 8
      for (Index k = 0; k < lanes; ++k) {
        double* high = sums + (2 * stride * numbers[row + k]) + j;
        if constexpr (Exact) {
          const auto sum =
              Double<Vector>{load(high), load(high + stride)} + Double<Vector>{highs[k], lows[k]};
          store(high, sum.high);
          store(high + stride, sum.low);
        } else {
          add_compensated(high, stride, Scaled ? highs[k] * weight[row + k] : highs[k]);
        }
      }
    }
  }
}

void CellTotals::add_rounded(std::span<const std::int32_t* const> codes, const Panel& tile,
                             Index rows, bool weighted) {
  for (Index j = 0; j < plan_->width(); ++j) columns_[j] = tile[j];
  weighted ? add<false, true>(codes, tile[0], rows) : add<false, false>(codes, nullptr, rows);
}

void CellTotals::add_exactly(const Tile& tile, const ExactGram& kernel,
                             std::span<const Index> order) {
  if (stride_ == 1) {
    add_weights(tile);
    return;
  }
  for (Index i = (order.empty() ? plan_->width() : std::ssize(order)) - 1; i >= 0; --i) {
    const Index j = order.empty() ? i : order[i];
    columns_[j] = kernel.weighted_column(i).high;
    columns_[stride_ + j] = kernel.weighted_column(i).low;
  }
  add<true, false>(tile.codes, tile.weight, tile.rows);
}

// Among c cells of equal size, about m²/2c of the first m rows meet a cell that is known.
bool CellTotals::are_too_many() const {
  const double most = static_cast<double>(expected_rows_) / 2;
  const auto rows = static_cast<double>(rows_);
  const auto cells = static_cast<double>(size());
  if (cells_.combinations() <= most) return false;
  return cells > most || (rows < most && rows - cells + 8 < rows * rows / (4 * most));
}

void CellTotals::write(Moments& moments) const {
  const Index width = plan_->width();
  const DoubleDoubleRow all = plan_->dense_shape.row(moments.dense(), 0);
  for (Index j = 0; j < width; ++j) all.set(j, {});
  for (Index cell = 0; cell < size(); ++cell) add_scaled(all, {1}, (*this)[cell], 0, width);
  add_to_tables(moments);
}

void CellTotals::add_to_tables(Moments& moments) const {
  const Plan& plan = *plan_;
  std::vector<std::int32_t> codes(plan.factor_count);
  std::vector<std::int32_t> key;
  for (Index cell = 0; cell < size(); ++cell) {
    const ConstDoubleDoubleRow sums = (*this)[cell];
    for (std::size_t i = 0; i < factors_.size(); ++i) codes[factors_[i]] = cells_.key(cell)[i];
    for (const Index t : tables_) {
      const CellSums& table = plan.tables[t];
      const DoubleDoubleRow out = table.shape.row(find_cell(moments, t, codes.data(), key), 0);
      if (table.has_every_column && stride_ > 1) {
        add_scaled(out, {1}, sums, 0, plan.width());
      } else {
        for (Index i = 0; i < table.shape.width(); ++i) out.add(i, sums[table.columns[i]]);
      }
    }
  }
}

bool has_slopes_in_cells(const Plan& plan) {
  return std::ranges::any_of(plan.tables,
                             [](const CellSums& table) { return table.shape.height() > 1; });
}

void put_in_cell(Moments& moments, const std::int32_t* codes) {
  std::vector<std::int32_t> key;
  for (std::size_t t = 0; t < moments.tables.size(); ++t) {
    const CellSums& table = moments.plan().tables[t];
    double* values = find_cell(moments, t, codes, key);
    for (Index a = 0; a < table.shape.height(); ++a) {
      for (Index b = a; b < table.shape.width(); ++b) {
        table.shape.row(values, a).set(b, moments.at(table.columns[a], table.columns[b]));
      }
    }
  }
}

}  // namespace gramfit
