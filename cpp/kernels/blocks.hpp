// Covers a trapezoid with blocks of Height × Width. A row of blocks
// starts on the diagonal. The order keeps a few of a tile's columns in the first cache, and a band
// of them in the second.
#pragma once

#include <algorithm>

#include "kernels/double_double_matrix.hpp"

namespace gramfit {

inline constexpr Index band_width = 192;

// A few rows of blocks, from row `top`, across the band of columns that starts at `left`.
struct Stripe {
  static constexpr Index block_rows = 3;

  Index top;
  Index left;
};

// Under the trapezoid, only the stripes that meet the diagonal can have blocks.
template <Index Height, typename Visit>
void for_each_stripe(const Trapezoid& shape, Visit&& visit) {
  constexpr Index stripe_height = Stripe::block_rows * Height;
  for (Index left = 0; left < shape.width(); left += band_width) {
    const Index end = std::min(shape.width(), left + band_width);
    for (Index top = 0; top < end; top += stripe_height) {
      if (top < shape.height() || (shape.has_diagonal() && top + stripe_height > left))
        visit(Stripe{top, left});
    }
  }
}

// Calls `visit(row, column)` at each block's corner.
template <Index Height, Index Width, typename Visit>
void for_each_block(const Trapezoid& shape, Stripe stripe, Visit&& visit) {
  static_assert(band_width % Width == 0 && Height <= Width);
  const Index end = std::min(shape.width(), stripe.left + band_width);
  const Index bottom = stripe.top + (Stripe::block_rows * Height);
  for (Index left = std::max(stripe.left, stripe.top / Width * Width); left < end; left += Width) {
    for (Index row = stripe.top; row < bottom; row += Height) {
      const Index column = left + (row % Width);
      if (row <= column && column < shape.width() && shape.needs_block(row, column))
        visit(row, column);
    }
  }
}

template <Index Height, Index Width, typename Visit>
void for_each_block(const Trapezoid& shape, Visit&& visit) {
  for_each_stripe<Height>(shape,
                          [&](Stripe each) { for_each_block<Height, Width>(shape, each, visit); });
}

}  // namespace gramfit
