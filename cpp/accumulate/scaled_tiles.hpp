#pragma once

#include <span>
#include <vector>

#include "accumulate/weight_totals.hpp"
#include "design/tile.hpp"

namespace gramfit {

// Packs a tile's column, with its low parts and with zeros for padding.
void copy_padded(const Values& column, Index count, const Destination& to);

// Reads tiles of √w·[1, x − shift], rounded to double. Left-out rows and the padding are zeros.
class ScaledTiles {
 public:
  ScaledTiles(TileReader& reader, Index width, Index most_rows);

  Index length() const { return length_; }
  const Panel& read(Index first, Index count, const double* shift, WeightTotals& totals);

  // Of the tile that was read last.
  std::span<const std::int32_t* const> codes() const { return codes_; }
  bool weighted() const { return ones_ == 0; }

  // The cache lines of the next tile that the caller is to fetch, before it reads that tile.
  const Lines& left_to_fetch(Index first, Index count);

 private:
  Index rows_fetched_in_packing(Index rows) const;
  bool read_directly(const DirectColumns& columns, Index first, Index count, const double* shift,
                     WeightTotals& totals);
  WeightTotals set_scale(const double* weights, Index count);

  TileReader& reader_;
  Index width_;
  Index length_;
  Panel panel_;     // with one more column for the weights
  Index ones_ = 0;  // the first column's length, if it is all ones
  bool last_was_whole_ = true;
  std::vector<const std::int32_t*> codes_;
  Lines ahead_;
};

}  // namespace gramfit
