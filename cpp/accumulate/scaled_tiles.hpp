#pragma once

#include "accumulate/weight_totals.hpp"
#include "design/tile.hpp"

namespace gramfit {

// Reads tiles of √w·[1, x − shift], rounded to double. Left-out rows and the padding are zeros.
class ScaledTiles {
 public:
  ScaledTiles(TileReader& reader, Index width, Index most_rows, const double* shift);

  const Panel& read(Index first, Index count, WeightTotals& totals);

  // The cache lines of the next tile that the caller is to fetch, before it reads that tile.
  const Lines& left_to_fetch(Index first, Index count);

 private:
  Index rows_fetched_in_packing(Index rows) const;
  bool read_directly(const DirectColumns& columns, Index first, Index count, WeightTotals& totals);
  WeightTotals set_scale(const double* weights, Index count);

  TileReader& reader_;
  Index width_;
  const double* shift_;
  Panel panel_;     // with a last column for the weights
  Index ones_ = 0;  // the first column's length, if it is all ones
  bool last_was_whole_ = true;
  Lines ahead_;
};

}  // namespace gramfit
