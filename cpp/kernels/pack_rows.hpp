// Packs chosen rows of a strip into a tile's columns.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <utility>

#include "kernels/pack.hpp"

namespace gramfit {
namespace packing {

// Gives the sum of what it wrote.
template <typename Number, bool Scaled>
double chosen_rows(const Strip from, const std::int32_t* chosen, const Destination to) {
  // A few columns past the last whole square cost less one by one than as a square that overlaps.
  const Index rest = from.width % lanes;
  const Index in_squares = from.width < lanes || 2 * rest < lanes ? from.width - rest : from.width;
  Vector sum{};
  for (Index row = 0; row < from.rows; row += lanes) {
    std::array<const std::byte*, lanes> rows;
#pragma GCC unroll 8
    for (Index i = 0; i < lanes; ++i) rows[i] = from.data + (chosen[row + i] * from.row_stride);
    const auto write = [&](Vector values, Index j) {
      return put<Scaled>(values - to.shift[j], to.scale, row, to.data + (j * to.stride));
    };
    for (Index next = 0; next < in_squares; next += lanes) {
      const Index j = std::min(next, in_squares - lanes);
      const std::array square =
          load_square<Number>([&](Index i) { return rows[i] + (j * sizeof(Number)); });
      Vector own = write(square[0], j);
#pragma GCC unroll 8
      for (Index i = 1; i < lanes; ++i) own += write(square[i], j + i);
      sum += own;
    }
    for (Index j = in_squares; j < from.width; ++j) {
      const auto at = [&](Index i) {
        return static_cast<double>(load<Number>(rows[i] + (j * sizeof(Number))));
      };
      sum += [&]<std::size_t... I>(std::index_sequence<I...>) {
        return write(Vector{at(I)...}, j);
      }(std::make_index_sequence<lanes>{});
    }
  }
  return sum_lanes(sum);
}

}  // namespace packing

// Like `pack`, but row i is the strip's row `chosen[i]`. It works up to a whole vector of rows, so
// those must be rows of the strip too.
template <typename Number>
bool pack_rows(const Strip& from, const std::int32_t* chosen, const Destination& to) {
  return std::isfinite(to.scale != nullptr ? packing::chosen_rows<Number, true>(from, chosen, to)
                                           : packing::chosen_rows<Number, false>(from, chosen, to));
}

}  // namespace gramfit
