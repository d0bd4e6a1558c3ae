#pragma once

#include "kernels/lines.hpp"
#include "kernels/panel.hpp"
#include "kernels/wide_matrix.hpp"

namespace gramfit {

// The fast kernel: ZᵀZ by plain multiply-adds within a tile, and compensated sums across tiles.
// Each entry is off by a few units of 2⁻⁵³‖a‖‖b‖, however many tiles there are.
class FastGram {
 public:
  explicit FastGram(Index columns);

  // Adds a tile whose padding is zero, and meanwhile brings `ahead` into the cache.
  void add(const Panel& tile, Index rows, const Lines& ahead);

  // Overwrites the packed upper triangle.
  void write(const Trapezoid& shape, double* values) const;

 private:
  Index columns_;
  Index blocks_ = 0;
  Buffer sums_;  // block by block, in the order of the work
};

}  // namespace gramfit
