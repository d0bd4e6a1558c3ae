#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "design/plan.hpp"
#include "design/tile.hpp"

namespace gramfit {

// Splits a tile's kept rows into a tile for each group.
class GroupRouter {
 public:
  explicit GroupRouter(const Plan& plan)
      : group_(plan.group),
        numbers_(tile_rows, 2 * plan.width()),
        codes_(plan.level_slots.size() * tile_rows) {
    std::fill(numbers_[0], numbers_[2 * plan.width()], 0);
  }

  // Calls `visit(group's code, its tile, its rows' places in the whole tile)`.
  template <typename Visit>
  void split(const Tile& whole, Visit&& visit) {
    const std::int32_t* groups = whole.codes[group_];
    order_.clear();
    for (Index row = 0; row < whole.rows; ++row) {
      if (whole.keeps(row)) order_.push_back(row);
    }
    std::ranges::sort(order_, {}, [&](Index row) { return (groups[row] * tile_rows) + row; });
    for (auto first = order_.begin(); first != order_.end();) {
      const std::int32_t group = groups[*first];
      const auto last =
          std::find_if(first, order_.end(), [&](Index row) { return groups[row] != group; });
      const std::span<const Index> rows(first, last);
      visit(group, gather(whole, rows), rows);
      first = last;
    }
  }

 private:
  const Tile& gather(const Tile& whole, std::span<const Index> rows) {
    const auto pick = [&]<typename Value>(const Value* from, Value* to) -> Value* {
      if (from == nullptr) return nullptr;
      std::ranges::transform(rows, to, [&](Index row) { return from[row]; });
      return to;
    };
    tile_.rows = std::ssize(rows);
    tile_.weight = pick(whole.weight, numbers_[0]);
    tile_.offset = pick(whole.offset, numbers_[1]);
    tile_.dense.clear();
    for (Index next = 2; const auto& [high, low] : whole.dense) {
      tile_.dense.push_back({pick(high, numbers_[next]), pick(low, numbers_[next + 1])});
      next += 2;
    }
    tile_.codes.clear();
    for (const std::int32_t* codes : whole.codes) {
      tile_.codes.push_back(pick(codes, codes_.data() + (tile_.codes.size() * tile_rows)));
    }
    return tile_;
  }

  Index group_;
  Panel numbers_;
  std::vector<std::int32_t> codes_;
  std::vector<Index> order_;
  Tile tile_;
};

}  // namespace gramfit
