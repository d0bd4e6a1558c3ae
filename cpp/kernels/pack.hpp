// Copies numbers into a tile's columns as (value − shift) · scale.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "kernels/lines.hpp"
#include "kernels/panel.hpp"
#include "kernels/transpose.hpp"

namespace gramfit {

// Numbers whose rows are `row_stride` bytes apart, and whose `width` columns are adjacent.
struct Strip {
  const std::byte* data;
  Index row_stride;
  Index width;
  Index rows;
  Index spare_rows = 0;    // that follow, and may be read
  Index fetched_rows = 0;  // of those, how many to bring into the cache meanwhile
};

// Where a strip goes. A row whose scale is 0 becomes 0, whatever it held.
struct Destination {
  double* data;
  Index stride;
  const double* shift;  // one for each column
  const double* scale;  // one for each row, or null for 1
};

namespace packing {

template <typename Number>
[[gnu::always_inline]] inline Vector load_as_doubles(const std::byte* from) {
  if constexpr (std::is_same_v<Number, double>) {
    return load(from);
  } else {
    const auto numbers = load<std::array<Number, lanes>>(from);
    return [&]<std::size_t... I>(std::index_sequence<I...>) {
      return Vector{static_cast<double>(numbers[I])...};
    }(std::make_index_sequence<lanes>{});
  }
}

// Walks over the rows to be fetched in as many steps as the packing takes.
class Fetcher {
 public:
  Fetcher(const Strip& strip, Index steps) {
    if (strip.fetched_rows == 0 || steps == 0) return;
    const auto bytes = static_cast<std::uint32_t>(strip.fetched_rows * strip.row_stride);
    const std::uint32_t step_bytes = bytes / static_cast<std::uint32_t>(steps);
    next_ = strip.data + (strip.rows * strip.row_stride) + Lines::size - 1;
    lines_ = std::max<std::uint32_t>(1, (step_bytes + Lines::size - 1) / Lines::size);
    pace_ = step_bytes / lines_;
  }

  [[gnu::always_inline]] void step() {
#pragma GCC unroll 1
    for (std::uint32_t i = 0; i < lines_; ++i, next_ += pace_) __builtin_prefetch(next_, 0, 2);
  }

 private:
  const std::byte* next_ = nullptr;
  std::uint32_t lines_ = 0;  // in each step
  std::uint32_t pace_ = 0;
};

template <bool Scaled, typename Value>
[[gnu::always_inline]] inline Value put(Value shifted, const double* scale, Index row, double* to) {
  if constexpr (Scaled) {
    const auto factor = load<Value>(scale + row);
    shifted = factor == 0 ? Value{} : shifted * factor;
  }
  store(to + row, shifted);
  return shifted;
}

// Each of these gives the sum of what it wrote.

template <typename Number, bool Scaled>
double singly(const Strip from, const Destination to, Index first) {
  double sum = 0;
  for (Index j = 0; first < from.rows && j < from.width; ++j) {
    const double shift = to.shift[j];
    double* column = to.data + (j * to.stride);
    for (Index row = first; row < from.rows; ++row) {
      const auto value = load<Number>(from.data + (row * from.row_stride) + (j * sizeof(Number)));
      sum += put<Scaled>(static_cast<double>(value) - shift, to.scale, row, column);
    }
  }
  return sum;
}

template <typename Number, bool Scaled>
double along_column(const Strip from, const Destination to) {
  const Vector shift = broadcast(*to.shift);
  // One request for each vector, since a Fetcher's bursts slow a lone column down.
  const std::byte* coming =
      from.data + (from.fetched_rows > 0 ? (from.rows * sizeof(Number)) + Lines::size - 1 : 0);
  const auto pace = static_cast<std::uint32_t>(from.fetched_rows * lanes * sizeof(Number)) /
                    static_cast<std::uint32_t>(std::max<Index>(from.rows, 1));
  std::array<Vector, 2> sums{};
  Index row = 0;
  for (; row + (2 * lanes) <= from.rows; row += 2 * lanes) {
    for (Index i = 0; i < 2; ++i, coming += pace) {
      __builtin_prefetch(coming, 0, 2);
      const Index at = row + (i * lanes);
      const Vector values = load_as_doubles<Number>(from.data + (at * sizeof(Number)));
      sums[i] += put<Scaled>(values - shift, to.scale, at, to.data);
    }
  }
  return sum_lanes(sums[0] + sums[1]) + singly<Number, Scaled>(from, to, row);
}

// The columns of the square whose row i starts at `start(i)`.
template <typename Number, typename Start>
[[gnu::always_inline]] inline std::array<Vector, lanes> load_square(Start start) {
  std::array<Vector, lanes> square;
  if constexpr (constexpr Index half = lanes / 2; half > 1 && std::is_same_v<Number, double>) {
#pragma GCC unroll 8
    for (Index i = 0; i < lanes; ++i) {
      const Index skipped = i / half * half * sizeof(Number);
      square[i] = load_halves(start(i % half) + skipped, start((i % half) + half) + skipped);
    }
    transpose<half>(square);
  } else {
#pragma GCC unroll 8
    for (Index i = 0; i < lanes; ++i) square[i] = in_register(load_as_doubles<Number>(start(i)));
    transpose(square);
  }
  return square;
}

// Transposes the square whose corner is at `row` and `column`, and keeps its first Width columns.
template <typename Number, bool Scaled, Index Width>
[[gnu::always_inline]] inline Vector put_square(const Strip& from, const Destination& to, Index row,
                                                Index column) {
  const std::byte* corner = from.data + (row * from.row_stride) + (column * sizeof(Number));
  const std::array square =
      load_square<Number>([&](Index i) { return corner + (i * from.row_stride); });
  std::array<Vector, 2> sums{};
#pragma GCC unroll 8
  for (Index i = 0; i < Width; ++i) {
    const Vector value = put<Scaled>(square[i] - to.shift[column + i], to.scale, row,
                                     to.data + ((column + i) * to.stride));
    sums[i % 2] = i < 2 ? value : sums[i % 2] + value;
  }
  return Width == 1 ? sums[0] : sums[0] + sums[1];
}

// The last square of a row has Rest columns, and reads on into the rows that follow.
template <typename Number, bool Scaled, Index Rest>
double across_rows(const Strip from, const Destination to) {
  const Index overrun = (lanes - Rest) * Index{sizeof(Number)};
  Index safe_rows = from.rows;
  if (overrun > 0 && from.row_stride <= 0) safe_rows = 0;
  if (overrun > 0 && from.row_stride > 0) {
    const Index needed = (overrun + from.row_stride - 1) / from.row_stride;
    safe_rows = std::min(safe_rows, from.rows + from.spare_rows - needed);
  }
  Fetcher fetcher(from, from.rows / row_padding * ((from.width + lanes - 1) / lanes));
  Vector sum{};
  Index line = 0;
  for (; line + row_padding <= safe_rows; line += row_padding) {
    for (Index j = 0; j < from.width - Rest; j += lanes) {
      fetcher.step();
      for (Index row = line; row < line + row_padding; row += lanes) {
        sum += put_square<Number, Scaled, lanes>(from, to, row, j);
      }
    }
    fetcher.step();
    for (Index row = line; row < line + row_padding; row += lanes) {
      sum += put_square<Number, Scaled, Rest>(from, to, row, from.width - Rest);
    }
  }
  return sum_lanes(sum) + singly<Number, Scaled>(from, to, line);
}

template <typename Number, bool Scaled, Index... Fewer>
double by_layout(const Strip& from, const Destination& to,
                 std::integer_sequence<Index, Fewer...> /*rests*/) {
  if (from.width == 1 && from.row_stride == sizeof(Number)) {
    return along_column<Number, Scaled>(from, to);
  }
  constexpr std::array by_rest{across_rows<Number, Scaled, Fewer + 1>...};
  return by_rest[(from.width - 1) % lanes](from, to);
}

}  // namespace packing

// Reads no byte before the strip's first or past its last spare row. True if all that it wrote is
// finite, and not so large that its sum overflows.
template <typename Number>
bool pack(const Strip& from, const Destination& to) {
  constexpr auto rests = std::make_integer_sequence<Index, lanes>{};
  return std::isfinite(to.scale != nullptr ? packing::by_layout<Number, true>(from, to, rests)
                                           : packing::by_layout<Number, false>(from, to, rests));
}

}  // namespace gramfit
