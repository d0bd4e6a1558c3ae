#include "covariance/outer_products.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "kernels/exact_gram.hpp"
#include "kernels/transpose.hpp"
#include "run/each.hpp"

namespace gramfit {
namespace {

void to_columns(const double* rows, Index count, Index stride, const Panel& columns, Index first) {
  double* out = columns[first];
  const Index gap = columns.stride();
  for (Index row = 0; row < count; row += short_lanes) {
    std::array<const double*, short_lanes> starts;
    for (Index k = 0; k < short_lanes; ++k)
      starts[k] = rows + (std::min(row + k, count - 1) * stride);
    for (Index j = 0; j < stride; j += short_lanes) {
      const std::array square = rows_of<Short>(starts.data(), j);
      for (Index k = 0; k < short_lanes; ++k) store(out + ((j + k) * gap) + row, square[k]);
    }
  }
}

// `sums` are a packed triangle as large as the dense values.
void add_dense_products(double* sums, const ScoreRows& rows, Index first, Index last) {
  const ScoreFormat& format = rows.format;
  const Index stride = format.stride();
  const Index length = std::min(last - first, best_tile_length(format.dense));
  const Panel columns(length, stride * (format.is_exact ? 2 : 1));
  ExactGram kernel(length, format.dense, false);
  for (; first < last; first += length) {
    const Index count = std::min(length, last - first);
    to_columns(&rows.high[first * stride], count, stride, columns, 0);
    if (format.is_exact) to_columns(&rows.low[first * stride], count, stride, columns, stride);
    for (Index j = 0; j < format.dense; ++j) {
      kernel.set_column(j, columns[j], format.is_exact ? columns[stride + j] : nullptr, 0, nullptr,
                        count);
    }
    kernel.add_to({format.dense, format.dense}, sums, count);
  }
}

// Each of a few pieces takes its turn of blocks of rows, so that threads change no bit.
void add_dense_products(DoubleDoubleSymmetric& meat, const ScoreRows& rows,
                        const Schedule& schedule) {
  const Index corner = rows.format.sparse;
  const Index dense = rows.format.dense;
  const Index block = std::clamp<Index>((Index{1} << 26) / (dense * dense), 256, Index{1} << 16);
  if (rows.size() <= block) {
    add_dense_products(meat[corner].high + corner, rows, 0, rows.size());
    return;
  }
  const Index count = std::clamp<Index>((Index{1} << 24) / (dense * dense), 2, 8);
  std::vector pieces(count, DoubleDoubleSymmetric(dense));
  for (Index start = 0; start < rows.size(); start += count * block) {
    run_each(count, schedule, [&](Index i) {
      const Index first = start + (i * block);
      if (first >= rows.size()) return;
      add_dense_products(pieces[i][0].high, rows, first, std::min(first + block, rows.size()));
    });
  }
  for (const DoubleDoubleSymmetric& piece : pieces) {
    for (Index j = 0; j < dense; ++j)
      add_scaled(meat[corner + j].from(corner), {1}, piece[j], j, dense);
  }
}

// The dense values that some row sets, or all of them unless those are at most half.
std::vector<Index> used_columns(const ScoreRows& rows) {
  const Index dense = rows.format.dense;
  std::vector<double> sizes(dense);
  const auto count_used = [&] { return dense - std::ranges::count(sizes, 0.0); };
  for (Index row = 0; row < rows.size(); ++row) {
    const Index start = row * rows.format.stride();
    for (Index j = 0; j < dense; ++j) sizes[j] += std::abs(rows.high[start + j]);
    for (Index j = 0; rows.format.is_exact && j < dense; ++j)
      sizes[j] += std::abs(rows.low[start + j]);
    if (row % 16 == 0 && 2 * count_used() > dense) break;
  }
  std::vector<Index> used;
  for (Index j = 0, count = count_used(); j < dense; ++j) {
    if (sizes[j] != 0 || 2 * count > dense) used.push_back(j);
  }
  return used;
}

// Rows that are sorted by a factor leave most of its columns empty for long stretches.
void add_used_products(DoubleDoubleSymmetric& meat, const ScoreRows& rows,
                       const Schedule& schedule) {
  const std::vector<Index> used = used_columns(rows);
  const Index count = std::ssize(used);
  if (count == 0) return;
  if (count == rows.format.dense) {
    add_dense_products(meat, rows, schedule);
    return;
  }
  ScoreRows narrow({.dense = count, .is_exact = rows.format.is_exact}, rows.size());
  for (Index row = 0; row < rows.size(); ++row) {
    for (Index j = 0; j < count; ++j) narrow.add_at(row, j, rows.at(row, used[j]));
  }
  DoubleDoubleSymmetric products(count);
  add_dense_products(products, narrow, schedule);
  const Index corner = rows.format.sparse;
  for (Index a = 0; a < count; ++a) {
    for (Index b = a; b < count; ++b) meat[corner + used[a]].add(corner + used[b], products[a][b]);
  }
}

// Whether the rows set so many of their cells that the kernel is quicker, zeros and all.
bool are_nearly_full(const ScoreRows& rows) {
  constexpr Index columns_for_each_cell = 5;
  return columns_for_each_cell * std::ssize(rows.cells) > rows.size() * rows.format.sparse;
}

void add_products_in_full(DoubleDoubleSymmetric& meat, const ScoreRows& rows,
                          const Schedule& schedule) {
  const ScoreFormat& format = rows.format;
  const Index length = std::max<Index>(256, (Index{1} << 20) / meat.size());
  ScoreRows full({.dense = meat.size(), .is_exact = true});
  for (Index first = 0; first < rows.size(); first += length, full.clear()) {
    if (schedule.poll) schedule.poll();
    full.resize(std::min(length, rows.size() - first));
    for (Index i = 0; i < full.size(); ++i) {
      for (const ScoreRows::Cell& cell : rows.cells_of(first + i))
        full.add_at(i, cell.column, cell.value);
      for (Index j = 0; j < format.dense; ++j)
        full.add_at(i, format.sparse + j, rows.at(first + i, j));
    }
    add_dense_products(meat, full, schedule);
  }
}

// A column at a time, so that its row of the meat stays in the cache.
void add_cell_products(DoubleDoubleSymmetric& meat, const ScoreRows& rows,
                       const Schedule& schedule) {
  const ScoreFormat& format = rows.format;
  const std::vector<ScoreRows::Cell>& cells = rows.cells;
  const Buckets by_column(std::ssize(cells), format.sparse,
                          [&](Index i) { return cells[i].column; });
  const std::vector<double> no_lows(format.stride());
  run_ranges(format.sparse, schedule, [&](Index first, Index last) {
    for (Index column = first; column < last; ++column) {
      const DoubleDoubleRow sums = meat[column];
      const std::span<const std::int32_t> own = by_column[column];
      for (Index k = 0; k < std::ssize(own); ++k) {
        const Index coming = own[std::min(k + 6, std::ssize(own) - 1)];
        for (Index j = coming; j < std::min(coming + 16, std::ssize(cells)); j += 2)
          __builtin_prefetch(&cells[j]);
        const Index i = own[k];
        const Index row = cells[i].row;
        const DoubleDouble value = cells[i].value;
        for (Index j = i; j < std::ssize(cells) && cells[j].row == row; ++j) {
          sums.add(cells[j].column, loose_product(value, cells[j].value));
        }
        const Index start = row * format.stride();
        const double* lows = format.is_exact ? &rows.low[start] : no_lows.data();
        add_scaled(sums.from(format.sparse), value, {&rows.high[start], lows}, 0, format.dense);
      }
    }
  });
}

}  // namespace

void add_products(DoubleDoubleSymmetric& meat, ScoreRows& rows, const Schedule& schedule) {
  rows.compact();
  if (are_nearly_full(rows)) {
    add_products_in_full(meat, rows, schedule);
    return;
  }
  add_used_products(meat, rows, schedule);
  if (!rows.cells.empty()) add_cell_products(meat, rows, schedule);
}

}  // namespace gramfit
