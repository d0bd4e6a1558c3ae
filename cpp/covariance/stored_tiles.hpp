#pragma once

#include <memory>
#include <vector>

#include "design/plan.hpp"
#include "design/row_memory.hpp"
#include "design/tile.hpp"

namespace gramfit {

// A copy of some tiles, from which one of many responses can be read at no cost for the others.
class StoredTiles {
 public:
  // The segment starts at row 0.
  StoredTiles(const Segment& segment, const Plan& plan, RowMemory& memory);

  // Its tiles hold the predictors, the first response and that in `response_column`.
  class Reader final : public TileReader {
   public:
    Reader(const StoredTiles& tiles, Index response_column);
    const Tile& read(Index first, Index count) override;

   private:
    const StoredTiles& tiles_;
    Index response_column_;
    Tile tile_;
  };

 private:
  // Column 0 holds the weights, and the low parts follow all the high ones.
  double* column(Index j) const { return (*memory_)[0] + (j * stride_); }

  const Plan& plan_;
  Index stride_;
  std::shared_ptr<Panel> memory_;
  bool is_weighted_ = false;
  std::vector<std::vector<std::int32_t>> codes_;
};

}  // namespace gramfit
