#pragma once

#include <algorithm>
#include <memory>

#include "kernels/buffer.hpp"
#include "kernels/simd.hpp"

namespace gramfit {

// The most rows in a tile: enough that reducing a kernel's lanes costs little, and few enough
// that a handful of columns stay in the first cache.
inline constexpr Index tile_rows = std::max<Index>(256, 64 * lanes);

// Long tiles spread the cost of each over many rows, but only a few columns then fit the cache.
constexpr Index best_tile_length(Index width) { return width <= 4 ? tile_rows : 256; }

// The fast kernel does so little for each value that it needs more of them in the first cache.
constexpr Index fast_tile_length(Index width) {
  return width <= 12 ? best_tile_length(width) : 192;
}

// Columns are padded to a multiple of this many rows: one cache line.
inline constexpr Index row_padding = 8;

// Uninitialised columns of doubles, each aligned to a cache line.
class Panel {
 public:
  Panel() = default;

  // An odd number of lines between columns spreads them over the cache's sets.
  Panel(Index rows, Index columns)
      : stride_(round_up(rows, 2 * row_padding) + row_padding),
        data_(LineAllocator<double>::allocate(stride_ * columns)) {}

  double* operator[](Index column) const { return data_.get() + (column * stride_); }
  Index stride() const { return stride_; }
  bool empty() const { return data_ == nullptr; }

 private:
  struct Release {
    void operator()(double* data) const { LineAllocator<double>::deallocate(data, 0); }
  };

  Index stride_ = 0;
  std::unique_ptr<double, Release> data_;
};

}  // namespace gramfit
