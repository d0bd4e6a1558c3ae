// Linear combinations of a tile's columns, written once for double and for double-double.
#pragma once

#include <array>
#include <type_traits>

#include "kernels/double_double.hpp"

namespace gramfit {

using DoubleDoubleVector = Double<Vector>;

// Panels that `combine` reads or writes have a multiple of this many rows.
inline constexpr Index combined_rows = 8 * lanes;

// A Vector takes the high parts alone. `low` may be null.
template <typename Number>
Number load_number(const double* high, const double* low, Index row) {
  if constexpr (std::is_same_v<Number, Vector>) {
    return load(high + row);
  } else {
    return {load(high + row), low == nullptr ? Vector{} : load(low + row)};
  }
}

template <typename Number>
Number broadcast_number(DoubleDouble value) {
  if constexpr (std::is_same_v<Number, Vector>) {
    return broadcast(value.high);
  } else {
    return {broadcast(value.high), broadcast(value.low)};
  }
}

inline DoubleDoubleVector multiply_add(DoubleDoubleVector a, DoubleDoubleVector b,
                                       DoubleDoubleVector c) {
  return c + loose_product(a, b);
}

inline Vector rounded(Vector value) { return value; }
inline Vector rounded(DoubleDoubleVector value) { return value.high; }

// out = Σ coefficient(j) · column j. Columns are `stride` apart, and low parts lie at `to_low`.
template <typename Number, typename Coefficient>
void combine(Index count, Coefficient&& coefficient, const double* columns, Index stride,
             Index to_low, Index rows, double* out) {
  constexpr Index vectors = combined_rows * sizeof(double) / sizeof(Number);
  for (Index row = 0; row < rows; row += vectors * lanes) {
    std::array<Number, vectors> sums{};
    for (Index j = 0; j < count; ++j) {
      const DoubleDouble value = coefficient(j);
      if (value.high == 0) continue;
      const auto factor = broadcast_number<Number>(value);
      const double* high = columns + (j * stride) + row;
#pragma GCC unroll 8
      for (Index i = 0; i < vectors; ++i) {
        sums[i] =
            multiply_add(factor, load_number<Number>(high, high + to_low, i * lanes), sums[i]);
      }
    }
#pragma GCC unroll 8
    for (Index i = 0; i < vectors; ++i) store(out + row + (i * lanes), rounded(sums[i]));
  }
}

}  // namespace gramfit
