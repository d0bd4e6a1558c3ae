#pragma once

#include "accumulate/weight_totals.hpp"
#include "design/tile.hpp"

namespace gramfit {

// Reads tiles of √w·[1, x − shift], rounded to double. Left-out rows and the padding are zeros.
class ScaledTiles {
 public:
  ScaledTiles(TileReader& reader, Index width, Index most_rows, const double* shift);

  const Panel& read(Index first, Index count, WeightTotals& totals);

 private:
  bool read_directly(const DirectColumns& columns, Index first, Index count, WeightTotals& totals);
  WeightTotals set_scale(const double* weights, Index count);

  TileReader& reader_;
  Index width_;
  const double* shift_;
  Panel panel_;     // with a last column for the weights
  Index ones_ = 0;  // the first column's length, if it is all ones
  bool last_was_whole_ = true;
};

}  // namespace gramfit
