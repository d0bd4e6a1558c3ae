#pragma once

#include <span>
#include <vector>

#include "accumulate/moments.hpp"
#include "design/cell_numbers.hpp"
#include "kernels/exact_gram.hpp"

namespace gramfit {

// Σ w·[1, x − shift] in each joint cell of some factors. A row adds to one cell however many
// factors there are, and their tables are totals of these cells unless there are slopes in them.
class CellTotals {
 public:
  // For all the plan's tables. `rows` is about how many will be added.
  CellTotals(const Plan& plan, Index rows);

  // For the tables at these positions. If they need only Σ w, nothing else is summed.
  CellTotals(const Plan& plan, std::vector<Index> tables, Index rows);

  // Adds a tile of √w·[1, x − shift]. Unless `weighted`, every √w is 1.
  void add_rounded(std::span<const std::int32_t* const> codes, const Panel& tile, Index rows,
                   bool weighted);

  // Adds a tile as the exact kernel holds it, with its columns in `order` if that is not empty.
  // Of a column that is there twice, the first counts.
  void add_exactly(const Tile& tile, const ExactGram& kernel, std::span<const Index> order = {});

  // Whether the rows so far point to more cells than half of all the rows.
  bool are_too_many() const;

  Index size() const { return cells_.size(); }
  ConstDoubleDoubleRow operator[](Index cell) const {
    const double* high = sums_.data() + (2 * stride_ * cell);
    return {high, high + stride_};
  }

  void add_to_tables(Moments& moments) const;

  // Fills the empty tables, and overwrites the first row of the dense sums to agree with them.
  void write(Moments& moments) const;

 private:
  template <bool Exact, bool Scaled>
  void add(std::span<const std::int32_t* const> codes, const double* weight, Index rows);

  void number(std::span<const std::int32_t* const> codes, const double* weight, Index rows,
              std::int32_t* numbers);
  void add_weights(const Tile& tile);

  const Plan* plan_;
  std::vector<Index> tables_;
  std::vector<Index> factors_;
  std::vector<const std::int32_t*> codes_;  // of those factors, in the tile at hand
  Index stride_;                            // 1 for weights alone
  Index expected_rows_;
  Index rows_ = 0;
  CellNumbers cells_;
  std::vector<const double*> columns_;  // of the tile at hand: the high parts, then the low
  Buffer sums_;
};

// Those of the tables at these positions, in ascending order.
std::vector<Index> factors_of(const Plan& plan, std::span<const Index> tables);

// Whether some table holds products of two numbers, as for `x * g`.
bool has_slopes_in_cells(const Plan& plan);

// Fills the empty tables of sums whose rows all have these codes.
void put_in_cell(Moments& moments, const std::int32_t* codes);

}  // namespace gramfit
