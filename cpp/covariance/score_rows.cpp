#include "covariance/score_rows.hpp"

#include <algorithm>

#include "design/memory_limit.hpp"

namespace gramfit {
namespace {

// Calls `work(add)`, where `add(to, from, count)` adds a stretch of dense values of the one to the
// other's.
template <typename Work>
void with_adder(ScoreRows& sums, const ScoreRows& terms, Work&& work) {
  double* high = sums.high.data();
  const double* other = terms.high.data();
  if (!sums.format.is_exact && terms.format.is_exact) {
    work([=, other_low = terms.low.data()](Index to, Index from, Index count) {
      for (Index j = 0; j < count; ++j) high[to + j] += other[from + j] + other_low[from + j];
    });
    return;
  }
  if (!sums.format.is_exact) {
    work([=](Index to, Index from, Index count) {
      for (Index j = 0; j < count; j += short_lanes) {
        store(high + to + j, load<Short>(high + to + j) + load<Short>(other + from + j));
      }
    });
    return;
  }
  double* low = sums.low.data();
  if (!terms.format.is_exact) {
    work([=](Index to, Index from, Index count) {
      for (Index j = 0; j < count; j += short_lanes) {
        const auto sum = exact_sum(load<Short>(high + to + j), load<Short>(other + from + j));
        store(high + to + j, sum.high);
        store(low + to + j, load<Short>(low + to + j) + sum.low);
      }
    });
    return;
  }
  work([=, other_low = terms.low.data()](Index to, Index from, Index count) {
    for (Index j = 0; j < count; j += short_lanes) {
      const auto sum =
          Double<Short>{load<Short>(high + to + j), load<Short>(low + to + j)} +
          Double<Short>{load<Short>(other + from + j), load<Short>(other_low + from + j)};
      store(high + to + j, sum.high);
      store(low + to + j, sum.low);
    }
  });
}

}  // namespace

void ScoreRows::resize(Index count) {
  refuse_excess_memory(count * format.stride(),
                       {{count, "clusters or times"}, {format.dense, "columns"}});
  size_ = count;
  high.resize(count * format.stride());
  if (format.is_exact) low.resize(high.size());
}

void ScoreRows::clear() {
  cells.clear();
  compact_cells_ = 0;
  resize(0);
}

void ScoreRows::reserve(Index count) {
  high.reserve(count * format.stride());
  if (format.is_exact) low.reserve(high.capacity());
}

void ScoreRows::add_at(Index row, Index j, DoubleDouble value) {
  const Index place = (row * format.stride()) + j;
  if (format.is_exact) {
    DoubleDoubleRow{high.data(), low.data()}.add(place, value);
  } else {
    high[place] += value.high;
  }
}

void ScoreRows::add_to_rows(const ScoreRows& other, std::span<const std::int32_t> targets) {
  constexpr Index ahead = 24;
  constexpr Index values_in_cache = Index{1} << 16;
  const Index stride = format.stride();
  const Index count = std::ssize(targets);
  const Index fetched = std::ssize(high) > values_in_cache ? count - ahead : 0;
  const double* lows = format.is_exact ? low.data() : high.data();
  with_adder(*this, other, [&, highs = high.data()](auto add) {
    for (Index i = 0; i < count; ++i) {
      if (i < fetched) {
        const Index coming = std::max(targets[i + ahead], 0) * stride;
        for (const double* row : {static_cast<const double*>(highs) + coming, lows + coming}) {
          __builtin_prefetch(row);
          __builtin_prefetch(row + stride - 1);
        }
      }
      if (targets[i] >= 0) add(targets[i] * stride, i * stride, stride);
    }
  });
  for (const auto& [row, column, value] : other.cells) {
    if (targets[row] >= 0) add_cell(targets[row], column, value);
  }
  compact_if_grown();
}

void ScoreRows::add_rows(const ScoreRows& other, Index first, Index count, Index target) {
  const Index stride = format.stride();
  with_adder(*this, other, [&](auto add) { add(target * stride, first * stride, count * stride); });
  // NOLINTNEXTLINE(modernize-loop-convert): the cells grow if `other` is this
  for (std::size_t i = 0, end = other.cells.size(); i < end; ++i) {
    const auto [row, column, value] = other.cells[i];
    if (row >= first && row < first + count) add_cell(row - first + target, column, value);
  }
  compact_if_grown();
}

void ScoreRows::append(const ScoreRows& other, Index first, Index count) {
  resize(size_ + count);
  add_rows(other, first, count, size_ - count);
}

void ScoreRows::compact_if_grown() {
  constexpr std::size_t few = std::size_t{1} << 15;
  if (cells.size() <= few + (2 * compact_cells_) + (size_ / 4)) return;
  compact();
  refuse_excess_memory(
      (size_ * format.stride()) + (3 * std::ssize(cells)),
      {{size_, "clusters or times"}, {std::ssize(cells) / size_, "levels or columns in each"}});
}

void ScoreRows::compact() {
  if (cells.empty()) return;
  const bool is_crowded = size_ * format.sparse <= 2 * std::ssize(cells);
  is_crowded ? sum_cells_in_table() : sum_cells_by_sorting();
  compact_cells_ = cells.size();
}

void ScoreRows::sum_cells_in_table() {
  std::vector<DoubleDouble> table(size_ * format.sparse);
  for (const auto& [row, column, value] : cells) {
    DoubleDouble& sum = table[(row * format.sparse) + column];
    sum = sum + value;
  }
  cells.clear();
  for (Index row = 0, place = 0; row < size_; ++row) {
    for (Index column = 0; column < format.sparse; ++column, ++place) {
      if (table[place].high != 0) add_cell(row, column, table[place]);
    }
  }
}

void ScoreRows::sum_cells_by_sorting() {
  const Index count = std::ssize(cells);
  // Two stable sorts by counting, which keep the order of the terms of each sum.
  const auto sort_by = [&](std::int32_t Cell::* key, Index end, std::vector<Cell>& from,
                           std::vector<Cell>& to) {
    std::vector<Index> places(end + 1);
    for (const Cell& cell : from) ++places[cell.*key + 1];
    for (Index i = 1; i < end; ++i) places[i] += places[i - 1];
    for (const Cell& cell : from) to[places[cell.*key]++] = cell;
  };
  std::vector<Cell> by_column(count);
  sort_by(&Cell::column, format.sparse, cells, by_column);
  sort_by(&Cell::row, size_, by_column, cells);
  Index last = 0;
  for (Index i = 1; i < count; ++i) {
    if (cells[i].row == cells[last].row && cells[i].column == cells[last].column) {
      cells[last].value = cells[last].value + cells[i].value;
    } else {
      cells[++last] = cells[i];
    }
  }
  cells.resize(last + 1);
}

std::span<const ScoreRows::Cell> ScoreRows::cells_of(Index row) const {
  return std::ranges::equal_range(cells, row, {}, &Cell::row);
}

ScoreRows ScoreRows::select(std::span<const std::int32_t> rows) const {
  ScoreRows result(format, std::ssize(rows));
  const Index stride = format.stride();
  with_adder(result, *this, [&](auto add) {
    for (Index i = 0; i < result.size(); ++i) add(i * stride, rows[i] * stride, stride);
  });
  for (Index i = 0; !cells.empty() && i < result.size(); ++i) {
    for (const Cell& cell : cells_of(rows[i])) result.add_cell(i, cell.column, cell.value);
  }
  return result;
}

// Each round doubles the length of the windows in `rows`, and the bits of `length` pick among them.
ScoreRows window_sums(ScoreRows rows, Index length) {
  ScoreRows sums(rows.format, std::max<Index>(rows.size() - length + 1, 0));
  for (Index span = 1, covered = 0; sums.size() > 0 && span <= length; span *= 2) {
    if (length / span % 2 == 1) {
      sums.add_rows(rows, covered, sums.size(), 0);
      covered += span;
    }
    if (2 * span <= length) rows.add_rows(rows, span, rows.size() - span, 0);
  }
  return sums;
}

}  // namespace gramfit
