#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "design/plan.hpp"
#include "design/row_memory.hpp"
#include "design/tile.hpp"
#include "kernels/transpose.hpp"

namespace gramfit {

// The numbers of some rows, a row at a time: the weight and the dense columns, and then any low
// parts of those. Each half is padded to a whole quantum.
class RowNumbers {
 public:
  RowNumbers(const Plan& plan, Index capacity, RowMemory& memory);

  // Writes the tile's row i as row `places[i]`, up to a whole vector of rows. Of two rows with one
  // place, the later stays.
  void put(const Tile& tile, const std::int32_t* places);

  double* operator[](Index row) const { return values_ + (row * length_); }
  Index length() const { return length_; }
  bool has_low() const { return length_ > padded_; }
  Index first_low() const { return padded_; }

 private:
  Index padded_;
  Index length_;
  std::vector<const double*> columns_;  // of the tile at hand
  std::shared_ptr<Panel> memory_;
  double* values_;
};

// Covers `lanes` rows of this length with squares, the widest first. Calls `move(Value, row,
// column)` at each corner, with a vector as wide as the square.
template <typename Move>
[[gnu::always_inline]] inline void for_each_square(Index length, Move&& move) {
  Index j = 0;
  for (; j + lanes <= length; j += lanes) move(Vector{}, 0, j);
  for (Index row = 0; j < length && row < lanes; row += short_lanes) move(Short{}, row, j);
}

}  // namespace gramfit
