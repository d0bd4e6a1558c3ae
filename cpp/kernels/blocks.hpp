// Covers the upper triangle of a size × size matrix with blocks of Height × Width. A row of blocks
// starts on the diagonal. The order keeps a few of a tile's columns in the first cache, and a band
// of them in the second.
#pragma once

#include <algorithm>

#include "kernels/simd.hpp"

namespace gramfit {

inline constexpr Index band_width = 192;

// A few rows of blocks, from row `top`, across the band of columns that starts at `left`.
struct Stripe {
  static constexpr Index block_rows = 3;

  Index top;
  Index left;
};

template <Index Height, typename Visit>
void for_each_stripe(Index size, Visit&& visit) {
  for (Index left = 0; left < size; left += band_width) {
    const Index end = std::min(size, left + band_width);
    for (Index top = 0; top < end; top += Stripe::block_rows * Height) visit(Stripe{top, left});
  }
}

// Calls `visit(row, column)` at each block's corner.
template <Index Height, Index Width, typename Visit>
void for_each_block(Index size, Stripe stripe, Visit&& visit) {
  static_assert(band_width % Width == 0 && Height <= Width);
  const Index end = std::min(size, stripe.left + band_width);
  const Index bottom = stripe.top + (Stripe::block_rows * Height);
  for (Index left = std::max(stripe.left, stripe.top / Width * Width); left < end; left += Width) {
    for (Index row = stripe.top; row < bottom; row += Height) {
      const Index column = left + (row % Width);
      if (row <= column && column < size) visit(row, column);
    }
  }
}

template <Index Height, Index Width, typename Visit>
void for_each_block(Index size, Visit&& visit) {
  for_each_stripe<Height>(size,
                          [&](Stripe each) { for_each_block<Height, Width>(size, each, visit); });
}

}  // namespace gramfit
