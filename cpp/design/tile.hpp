#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <vector>

#include "columns/gather.hpp"
#include "design/operation.hpp"

namespace gramfit {

inline bool any_missing(const std::int32_t* codes, Index rows) {
  std::int32_t signs = 0;
  for (Index row = 0; row < rows; ++row) signs |= codes[row];
  return signs < 0;
}

// The constant column.
inline constexpr auto ones = [] {
  std::array<double, tile_rows> values{};
  values.fill(1);
  return values;
}();

inline constexpr std::array<double, tile_rows> zeros{};

// Up to `tile_rows` rows of the design, a column at a time. Numbers are readable to the padding.
struct Tile {
  bool keeps(Index row) const { return weight == nullptr || weight[row] != 0; }

  // Whether each row counts once or not at all.
  bool is_unweighted() const {
    const auto is_neutral = [](double value) { return value == 0 || value == 1; };
    return weight == nullptr || std::all_of(weight, weight + rows, is_neutral);
  }

  Index rows = 0;
  std::vector<Values> dense;  // dense column j is at j − 1
  // Null if every row counts once. A row that is left out has weight 0, and any values.
  const double* weight = nullptr;
  const double* offset = nullptr;
  std::vector<const std::int32_t*> codes;  // for each of the plan's level slots
};

// Dense columns that are inputs as they stand. Where they are finite, the weights positive and no
// code is negative, reading them gives just what a tile would, with one copy less.
struct DirectColumns {
  explicit DirectColumns(Index rows) : dense(rows), weights(rows) {}

  // Points `found` at the codes of these rows. False if one of them is missing.
  bool find_codes(Index first, Index count, std::vector<const std::int32_t*>& found) const {
    found = codes;
    for (const std::int32_t*& each : found) each += first;
    return std::ranges::none_of(found, [count](auto each) { return any_missing(each, count); });
  }

  Gatherer dense;
  Gatherer weights;                        // one column or none
  std::vector<const std::int32_t*> codes;  // for each of the plan's level slots
  bool is_cached = false;                  // so that no row is worth fetching ahead
};

// Rows that can be read as tiles, as often as needed. A tile lasts until the next is read.
class TileReader {
 public:
  virtual ~TileReader() = default;
  virtual const Tile& read(Index first, Index count) = 0;
  virtual const DirectColumns* direct() const { return nullptr; }

  // If it can, and all the rows count once, writes [1, x − shift] to `to` and gives the tile
  // without its numbers. `to` and `shift` have columns up to a whole quantum, and the padding is
  // not zeroed.
  virtual const Tile* read_shifted(Index /*first*/, Index /*count*/, const double* /*shift*/,
                                   const Panel& /*to*/) {
    return nullptr;
  }

  // Leaves it to the caller to fetch some rows of the next tile, by listing their cache lines. From
  // then on the reader fetches only the `own` rows before them, and not the whole tile.
  virtual void share_fetching(Index /*first*/, Index /*count*/, Index /*own*/, Lines& /*lines*/) {}
};

// Some consecutive rows of a reader.
struct Segment {
  template <typename Visit>
  void for_each_tile(Visit&& visit, Index rows_per_tile = tile_rows) const {
    for (Index start = first; start < first + rows; start += rows_per_tile) {
      visit(reader.read(start, std::min(rows_per_tile, first + rows - start)), start);
    }
  }

  TileReader& reader;
  Index first;
  Index rows;
};

}  // namespace gramfit
