// A stratum is the rows of one group in one fold and, on request, in one cell of all the factors.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "design/cell_numbers.hpp"
#include "design/plan.hpp"
#include "design/tile_builder.hpp"

namespace gramfit {

// The fold of a row, by its number in the whole data.
std::int32_t hashed_fold(const Plan& plan, Index row_number);

// Numbers the strata of a part from 0, by the part's own codes.
class StratumNumbers {
 public:
  // `first_row_number` is that of the part's first row in the whole data, for hashed folds.
  StratumNumbers(const Plan& plan, Index rows, Index first_row_number, bool by_cell = false);

  // The most strata that these labels can make. Every number is less.
  double bound(const Labels& labels) const;

  // Numbers up to a tile of rows, from the part's row `first`. `codes` are those of each level
  // slot, and `weight` may be null. The number of a row of weight 0 means nothing.
  void number(std::span<const std::int32_t* const> codes, const double* weight, Index first,
              Index rows, std::int32_t* numbers);

  // Either is 0 if the plan has none.
  std::int32_t group(std::int32_t number) const;
  std::int32_t fold(std::int32_t number) const;

  std::vector<std::int32_t> cell(std::int32_t number) const;  // the code of each factor

 private:
  std::int32_t code(std::int32_t number, Index position) const;

  const Plan* plan_;
  Index first_row_number_;
  std::vector<Index> slots_;                // that tell strata apart; `none` for hashed folds
  std::vector<const std::int32_t*> codes_;  // of those slots, in the tile at hand
  CellNumbers keys_;
};

}  // namespace gramfit
