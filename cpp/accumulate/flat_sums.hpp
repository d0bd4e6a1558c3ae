// A state's sums as flat arrays, to the last bit, for files and pickles.
#pragma once

#include <cstdint>
#include <vector>

#include "accumulate/sums.hpp"

namespace gramfit {

struct FlatSums {
  // For each stratum: group, fold, rows, then its count of cells in each table.
  std::vector<std::int64_t> strata;
  // The level codes of each cell, by stratum and then by table.
  std::vector<std::int32_t> cells;
  // For each stratum: Σ w, Σ log w, the weight when last centred, the shift without the constant's,
  // the dense sums, and each cell's. Sums are upper triangles by rows, each a high and a low part.
  std::vector<double> values;
};

FlatSums flatten(const Sums& sums);

// Gives a state that has its labels and counts, but no sums, these. They may come from a damaged
// file: unless all is consistent, throws DataError.
void restore(Sums& sums, const FlatSums& flat);

}  // namespace gramfit
