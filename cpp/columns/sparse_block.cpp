#include "columns/sparse_block.hpp"

#include <algorithm>

namespace gramfit {

void SparseBlock::read_column(std::int32_t column, Index first, Index count, double* out) const {
  for (Index row = 0; row < count; ++row) {
    const std::int32_t* end = columns + starts[first + row + 1];
    const std::int32_t* found = std::lower_bound(columns + starts[first + row], end, column);
    out[row] = found != end && *found == column ? values[found - columns] : 0;
  }
}

void SparseBlock::scatter(std::span<const std::int32_t> places, Index first, Index count,
                          double* out, Index stride) const {
  for (Index row = 0; row < count; ++row) {
    for (Index i = starts[first + row]; i < starts[first + row + 1]; ++i) {
      if (const Index place = places[columns[i]]; place >= 0)
        out[(place * stride) + row] = values[i];
    }
  }
}

}  // namespace gramfit
