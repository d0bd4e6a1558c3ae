// Copies numbers into a tile's columns as (value − shift) · scale.
#pragma once

#include <array>
#include <cstddef>

#include "kernels/panel.hpp"
#include "kernels/transpose.hpp"

namespace gramfit {

// Numbers whose rows are `row_stride` bytes apart, and whose `width` columns are adjacent.
struct Strip {
  const std::byte* data;
  Index row_stride;
  Index width;
  Index rows;
};

// Where a strip goes. A row whose scale is 0 becomes 0, whatever it held.
struct Destination {
  double* data;
  Index stride;
  const double* shift;  // one for each column
  const double* scale;  // one for each row, or null for 1
};

namespace packing {

template <typename Number, Index Size>
auto load_as_doubles(const std::byte* from) {
  using Doubles = typename VectorOf<Size>::Type;
  const auto numbers = load<std::array<Number, Size>>(from);
  return [&]<std::size_t... I>(std::index_sequence<I...>) {
    return Doubles{static_cast<double>(numbers[I])...};
  }(std::make_index_sequence<Size>{});
}

// Stores a value, and gives something that is 0 if it was finite and NaN if not.
template <bool Scaled, typename Value>
[[gnu::always_inline]] inline Value put(Value shifted, const double* scale, Index row, double* to) {
  if constexpr (Scaled) {
    const auto factor = load<Value>(scale + row);
    shifted = factor == 0 ? Value{} : shifted * factor;
  }
  store(to + row, shifted);
  return shifted - shifted;
}

// The rows from `first` on, one value at a time.
template <typename Number, bool Scaled>
double singly(const Strip from, const Destination to, Index first) {
  double check = 0;
  for (Index j = 0; j < from.width; ++j) {
    const double shift = to.shift[j];
    double* column = to.data + (j * to.stride);
    for (Index row = first; row < from.rows; ++row) {
      const auto value = load<Number>(from.data + (row * from.row_stride) + (j * sizeof(Number)));
      check += put<Scaled>(static_cast<double>(value) - shift, to.scale, row, column);
    }
  }
  return check;
}

template <typename Number, bool Scaled>
double along_column(const Strip from, const Destination to) {
  const Vector shift = broadcast(*to.shift);
  std::array<Vector, 2> checks{};
  Index row = 0;
  for (; row + (2 * lanes) <= from.rows; row += 2 * lanes) {
    for (Index i = 0; i < 2; ++i) {
      const Index at = row + (i * lanes);
      const Vector values = load_as_doubles<Number, lanes>(from.data + (at * sizeof(Number)));
      checks[i] += put<Scaled>(values - shift, to.scale, at, to.data);
    }
  }
  return sum_lanes(checks[0] + checks[1]) + singly<Number, Scaled>(from, to, row);
}

// Transposes squares of Size. The last square of a row overlaps the one before it.
template <typename Number, bool Scaled, Index Size>
double across_rows(const Strip from, const Destination to) {
  if constexpr (Size == 1) {
    return singly<Number, Scaled>(from, to, 0);
  } else {
    if (from.width < Size) return across_rows<Number, Scaled, Size / 2>(from, to);
    using Doubles = typename VectorOf<Size>::Type;
    std::array<Doubles, Size> checks{};
    Index line = 0;
    for (; line + row_padding <= from.rows; line += row_padding) {
      for (Index next = 0; next < from.width; next += Size) {
        const Index j = std::min(next, from.width - Size);
        const auto shift = load<Doubles>(to.shift + j);
        for (Index row = line; row < line + row_padding; row += Size) {
          const std::byte* corner = from.data + (row * from.row_stride) + (j * sizeof(Number));
          std::array<Doubles, Size> square;
          for (Index i = 0; i < Size; ++i) {
            square[i] = load_as_doubles<Number, Size>(corner + (i * from.row_stride)) - shift;
          }
          transpose(square);
          for (Index i = 0; i < Size; ++i) {
            checks[i] += put<Scaled>(square[i], to.scale, row, to.data + ((j + i) * to.stride));
          }
        }
      }
    }
    double check = singly<Number, Scaled>(from, to, line);
    for (Index i = 1; i < Size; ++i) checks[0] += checks[i];
    for (Index i = 0; i < Size; ++i) check += checks[0][i];
    return check;
  }
}

template <typename Number, bool Scaled>
double by_layout(const Strip& from, const Destination& to) {
  if (from.width == 1 && from.row_stride == sizeof(Number)) {
    return along_column<Number, Scaled>(from, to);
  }
  return across_rows<Number, Scaled, lanes>(from, to);
}

}  // namespace packing

// Reads no byte outside the strip. True if all that it wrote is finite.
template <typename Number>
bool pack(const Strip& from, const Destination& to) {
  return 0 == (to.scale != nullptr ? packing::by_layout<Number, true>(from, to)
                                   : packing::by_layout<Number, false>(from, to));
}

}  // namespace gramfit
