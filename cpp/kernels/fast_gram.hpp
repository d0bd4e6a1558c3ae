#pragma once

#include <vector>

#include "kernels/blocks.hpp"
#include "kernels/double_double_matrix.hpp"
#include "kernels/lines.hpp"
#include "kernels/panel.hpp"

namespace gramfit {

// The fast kernel: ZᵀZ by plain multiply-adds within a tile, and compensated sums across tiles.
// Each entry is off by a few units of 2⁻⁵³‖a‖‖b‖, however many tiles there are.
class FastGram {
 public:
  explicit FastGram(Index columns) : FastGram(Trapezoid(columns, columns)) {}
  explicit FastGram(const Trapezoid& shape);  // that has the whole diagonal

  // A tile is added in this many pieces, which threads may work on side by side.
  Index pieces() const;

  // Adds a piece of a tile whose padding is zero, and meanwhile brings its share of `ahead` into
  // the cache.
  void add(Index piece, const Panel& tile, Index rows, const Lines& ahead);

  // Overwrites the packed sums, whose shape is the kernel's or has more columns.
  void write(const Trapezoid& shape, double* values) const;

 private:
  struct Placed {
    Stripe stripe;
    Index first_block;
  };

  template <typename Visit>
  void for_each_needed(Stripe stripe, Visit&& visit) const;

  Trapezoid shape_;
  Index columns_;
  std::vector<Placed> stripes_;
  Index blocks_ = 0;
  Buffer sums_;  // block by block, in the order of the work
};

}  // namespace gramfit
