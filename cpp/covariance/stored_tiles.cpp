#include "covariance/stored_tiles.hpp"

#include <algorithm>

namespace gramfit {

StoredTiles::StoredTiles(const Segment& segment, const Plan& plan, RowMemory& memory)
    : plan_(plan),
      stride_(round_up(segment.rows, 2 * row_padding) + row_padding),
      memory_(memory.borrow(stride_ * plan.width() * (plan.keeps_low ? 2 : 1))) {
  const auto copy = [&](const Tile& tile, Index start) {
    const auto put = [&](const double* values, Index j) {
      std::fill_n(std::copy_n(values, tile.rows, column(j) + start), row_padding, 0);
    };
    is_weighted_ = is_weighted_ || tile.weight != nullptr;
    put(tile.weight == nullptr ? ones.data() : tile.weight, 0);
    for (Index j = 1; j < plan.width(); ++j) {
      const auto [high, low] = tile.dense[j - 1];
      put(high, j);
      if (plan.keeps_low) put(low == nullptr ? zeros.data() : low, plan.width() + j);
    }
    codes_.resize(tile.codes.size());
    for (std::size_t i = 0; i < codes_.size(); ++i) {
      codes_[i].insert(codes_[i].end(), tile.codes[i], tile.codes[i] + tile.rows);
    }
  };
  segment.for_each_tile(copy, best_tile_length(plan.width()));
}

StoredTiles::Reader::Reader(const StoredTiles& tiles, Index response_column)
    : tiles_(tiles), response_column_(response_column) {
  tile_.dense.assign(tiles.plan_.columns.size(), {tiles.column(0), nullptr});
  tile_.codes.resize(tiles.codes_.size());
}

const Tile& StoredTiles::Reader::read(Index first, Index count) {
  const Plan& plan = tiles_.plan_;
  const auto point = [&](Index j) {
    tile_.dense[j - 1] = {tiles_.column(j) + first,
                          plan.keeps_low ? tiles_.column(plan.width() + j) + first : nullptr};
  };
  for (Index j = 1; j <= plan.width() - plan.response_count; ++j) point(j);
  point(response_column_);
  tile_.rows = count;
  tile_.weight = tiles_.is_weighted_ ? tiles_.column(0) + first : nullptr;
  for (std::size_t i = 0; i < tile_.codes.size(); ++i) tile_.codes[i] = &tiles_.codes_[i][first];
  return tile_;
}

}  // namespace gramfit
