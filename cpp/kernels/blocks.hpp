#pragma once

#include <algorithm>

#include "kernels/simd.hpp"

namespace gramfit {

// Covers the upper triangle of a size × size matrix with blocks of Height × Width, and calls
// `visit(row, column)` at each block's corner. A row of blocks starts on the diagonal.
// The order keeps a few of a tile's columns in the first cache, and a band of them in the second.
template <Index Height, Index Width, typename Visit>
void for_each_block(Index size, Visit&& visit) {
  constexpr Index panel = 2 * Height;
  constexpr Index band = 192;
  static_assert(band % Width == 0 && Height <= Width);
  for (Index band_start = 0; band_start < size; band_start += band) {
    const Index band_end = std::min(size, band_start + band);
    for (Index top = 0; top < band_end; top += panel) {
      for (Index left = std::max(band_start, top / Width * Width); left < band_end; left += Width) {
        for (Index row = top; row < top + panel; row += Height) {
          const Index column = left + (row % Width);
          if (row <= column && column < size) visit(row, column);
        }
      }
    }
  }
}

}  // namespace gramfit
