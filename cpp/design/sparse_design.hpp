#pragma once

#include <optional>
#include <vector>

#include "columns/sparse_block.hpp"
#include "design/plan.hpp"

namespace gramfit {

// A plan's dense columns in a batch, if they are inputs as they stand and some are those of a
// sparse matrix. A pass may then work on the stored values in place of tiles.
struct SparseDesign {
  // Nothing for a plan that computes, filters or has factors, or for a batch without sparse
  // columns. A TileBuilder must have accepted the batch.
  static std::optional<SparseDesign> find(const Plan& plan, const Batch& batch);

  const NumberColumn& column(Index dense_column) const {
    return numbers(plan.columns[dense_column - 1]);
  }
  const NumberColumn& numbers(Index input) const { return std::get<NumberColumn>(*inputs[input]); }
  const std::int32_t* codes(Index level_slot) const {
    return std::get<LevelColumn>(*inputs[plan.level_slots[level_slot].slot]).codes;
  }

  const Plan& plan;
  const SparseBlock& block;
  std::vector<const Column*> inputs;  // null where unused
  std::vector<Index> dense_columns;   // for each of the matrix's; 0 if the plan has none
  std::vector<Index> others;          // the dense columns that are not among those
};

}  // namespace gramfit
