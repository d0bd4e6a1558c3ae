// A row's score is w·e·x. These are scores, or sums of them, a row at a time.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "columns/buckets.hpp"
#include "kernels/buffer.hpp"
#include "kernels/double_double_row.hpp"

namespace gramfit {

// How one response's scores are held, in all its groups. Every row has the *dense* values. Columns
// that few rows set are kept only where they are set, as *cells*.
struct ScoreFormat {
  Index stride() const { return round_up(dense, row_quantum); }

  // For long sums, in which the rounding errors of tied rows would add up.
  ScoreFormat exact() const { return {dense, sparse, true, has_dense_numbers, has_dense_factors}; }

  Index dense = 0;
  Index sparse = 0;       // what the cells' columns are under: whole quanta, or 0 without cells
  bool is_exact = false;  // whether dense values are double-doubles
  bool has_dense_numbers = true;
  bool has_dense_factors = true;
};

class ScoreRows {
 public:
  struct Cell {
    std::int32_t row;
    std::int32_t column;  // of the design
    DoubleDouble value;
  };

  ScoreRows() = default;
  explicit ScoreRows(const ScoreFormat& row_format, Index count = 0) : format(row_format) {
    resize(count);
  }

  Index size() const { return size_; }
  void resize(Index count);  // New rows are zeros, and those that go must have no cells.
  void clear();
  void reserve(Index count);

  DoubleDouble at(Index row, Index j) const {
    const Index place = (row * format.stride()) + j;
    return exact_sum(high[place], format.is_exact ? low[place] : 0);
  }
  void add_at(Index row, Index j, DoubleDouble value);
  void add_cell(Index row, Index column, DoubleDouble value) {
    cells.push_back({static_cast<std::int32_t>(row), static_cast<std::int32_t>(column), value});
  }

  // Adds row i of `other` to row `targets[i]`, unless that is negative. Either may be exact.
  void add_to_rows(const ScoreRows& other, std::span<const std::int32_t> targets);

  // Adds `count` rows of `other` from `first` on to those from `target` on. `other` may be this,
  // if `first` is past `target`.
  void add_rows(const ScoreRows& other, Index first, Index count, Index target);
  void append(const ScoreRows& other, Index first, Index count);

  // Sorts the cells by row and column, and sums those that have both in common.
  void compact();

  // These need compact cells.
  std::span<const Cell> cells_of(Index row) const;
  ScoreRows select(std::span<const std::int32_t> rows) const;

  ScoreFormat format;
  Buffer high;
  Buffer low;  // empty unless exact
  std::vector<Cell> cells;

 private:
  void compact_if_grown();
  void sum_cells_in_table();
  void sum_cells_by_sorting();

  Index size_ = 0;
  std::size_t compact_cells_ = 0;
};

// The sum of each `length` consecutive rows. Nothing is subtracted, so a far row leaves no rounding
// behind.
ScoreRows window_sums(ScoreRows rows, Index length);

}  // namespace gramfit
