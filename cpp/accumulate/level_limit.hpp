#pragma once

#include <algorithm>

#include "accumulate/sums.hpp"

namespace gramfit {

// The solve holds two double-doubles for each level of the largest factor and each other column.
inline Index most_columns_beside(Index levels, Index responses) {
  const Index bytes_per_column = 4 * Index{sizeof(double)} * std::max<Index>(levels, 1);
  return std::min(limits::design_columns, (limits::sum_bytes / bytes_per_column) - responses);
}

// Throws DataError if the sums have grown large, and two of their factors already have more levels
// than can be solved for. Smaller sums are left to `Coding`, which knows the terms and every level.
void refuse_unsolvable(const Sums& sums);

}  // namespace gramfit
