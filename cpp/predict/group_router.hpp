#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "columns/buckets.hpp"
#include "design/plan.hpp"
#include "design/tile.hpp"

namespace gramfit {

// Collects the kept rows of many tiles, and gives them back as tiles of one group each.
class GroupRouter {
 public:
  GroupRouter(const Plan& plan, Index most_rows)
      : group_(plan.group),
        most_rows_(most_rows),
        numbers_(2 * plan.width()),
        codes_(plan.level_slots.size()),
        tile_numbers_(tile_rows, 2 * plan.width()),
        tile_codes_(codes_.size() * tile_rows) {
    std::fill(tile_numbers_[0], tile_numbers_[2 * plan.width()], 0);
  }

  bool has_room(Index rows) const { return std::ssize(places_) + rows <= most_rows_; }

  // `start` is the place of the tile's first row.
  void add(const Tile& tile, Index start) {
    const std::size_t before = places_.size();
    for (Index row = 0; row < tile.rows; ++row) {
      if (tile.keeps(row)) places_.push_back(start + row);
    }
    // A column stays empty while no tile has it.
    const auto append = [&]<typename Value>(const Value* from, std::vector<Value>& to,
                                            Value absent) {
      if (from == nullptr && to.empty()) return;
      to.reserve(most_rows_);
      to.resize(places_.size(), absent);
      for (std::size_t i = before; from != nullptr && i < to.size(); ++i)
        to[i] = from[places_[i] - start];
    };
    append(tile.weight, numbers_[0], 1.0);
    append(tile.offset, numbers_[1], 0.0);
    for (Index next = 2; const auto& [high, low] : tile.dense) {
      append(high, numbers_[next++], 0.0);
      append(low, numbers_[next++], 0.0);
    }
    for (std::size_t slot = 0; slot < codes_.size(); ++slot)
      append(tile.codes[slot], codes_[slot], 0);
  }

  // Calls `visit(group's code, a tile, its rows' places)`. A group's tiles come together, with the
  // longest first.
  template <typename Visit>
  void empty(Index code_count, Visit&& visit) {
    if (places_.empty()) return;
    const Buckets of_group(std::ssize(places_), code_count,
                           [&](Index i) { return codes_[group_][i]; });
    std::vector<Index> places(tile_rows);
    for (Index code = 0; code < code_count; ++code) {
      for (std::span rest = of_group[code]; !rest.empty();) {
        const std::span rows = rest.first(std::min<std::size_t>(rest.size(), tile_rows));
        rest = rest.subspan(rows.size());
        visit(code, gather(rows), std::span(pick(places_, rows, places.data()), rows.size()));
      }
    }
    places_.clear();
    for (std::vector<double>& column : numbers_) column.clear();
    for (std::vector<std::int32_t>& column : codes_) column.clear();
  }

 private:
  template <typename Value>
  static Value* pick(const std::vector<Value>& from, std::span<const std::int32_t> rows,
                     Value* to) {
    if (from.empty()) return nullptr;
    std::ranges::transform(rows, to, [&](Index row) { return from[row]; });
    return to;
  }

  const Tile& gather(std::span<const std::int32_t> rows) {
    const auto column = [&](Index j) { return pick(numbers_[j], rows, tile_numbers_[j]); };
    tile_.rows = std::ssize(rows);
    tile_.weight = column(0);
    tile_.offset = column(1);
    tile_.dense.clear();
    for (Index j = 2; j < std::ssize(numbers_); j += 2)
      tile_.dense.push_back({column(j), column(j + 1)});
    tile_.codes.clear();
    for (const std::vector<std::int32_t>& codes : codes_) {
      tile_.codes.push_back(pick(codes, rows, &tile_codes_[tile_.codes.size() * tile_rows]));
    }
    return tile_;
  }

  Index group_;
  Index most_rows_;
  std::vector<Index> places_;
  std::vector<std::vector<double>> numbers_;  // weights, offsets, and each column's two parts
  std::vector<std::vector<std::int32_t>> codes_;
  Panel tile_numbers_;
  std::vector<std::int32_t> tile_codes_;
  Tile tile_;
};

}  // namespace gramfit
