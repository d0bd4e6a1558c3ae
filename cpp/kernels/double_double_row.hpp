// Rows of double-doubles, kept as separate high and low parts so that they vectorise.
#pragma once

#include <algorithm>
#include <array>

#include "kernels/double_double.hpp"

namespace gramfit {

// Rows are padded to a multiple of this, on every instruction set.
inline constexpr Index row_quantum = 4;

inline constexpr Index short_lanes = std::min(lanes, row_quantum);
using Short = VectorOf<short_lanes>::Type;

constexpr Index round_down(Index column) { return column / row_quantum * row_quantum; }

template <typename Number>
struct BasicRow {
  Number* high;
  Number* low;

  DoubleDouble operator[](Index column) const { return {high[column], low[column]}; }
  void set(Index column, DoubleDouble value) const {
    high[column] = value.high;
    low[column] = value.low;
  }
  BasicRow from(Index column) const { return {high + column, low + column}; }
  void add(Index column, DoubleDouble value) const { set(column, (*this)[column] + value); }
  operator BasicRow<const double>() const { return {high, low}; }  // NOLINT(*-explicit-*)
};
using DoubleDoubleRow = BasicRow<double>;
using ConstDoubleDoubleRow = BasicRow<const double>;

template <typename Value>
[[gnu::always_inline]] inline void add_scaled_at(DoubleDoubleRow to, DoubleDouble factor,
                                                 ConstDoubleDoubleRow from, Index j) {
  const Double<Value> sum =
      Double<Value>{load<Value>(to.high + j), load<Value>(to.low + j)} +
      loose_product<Value>({broadcast<Value>(factor.high), broadcast<Value>(factor.low)},
                           {load<Value>(from.high + j), load<Value>(from.low + j)});
  store(to.high + j, sum.high);
  store(to.low + j, sum.low);
}

// to += factor · from, over the columns [first, last), widened to whole quanta.
[[gnu::always_inline]] inline void add_scaled(DoubleDoubleRow to, DoubleDouble factor,
                                              ConstDoubleDoubleRow from, Index first, Index last) {
  constexpr Index long_row = 32;
  Index j = round_down(first);
  const Index end = round_up(last, row_quantum);
  if (lanes > short_lanes && end - j >= long_row) {
    for (; j + lanes <= end; j += lanes) add_scaled_at<Vector>(to, factor, from, j);
  }
  for (; j < end; j += short_lanes) add_scaled_at<Short>(to, factor, from, j);
}

// The dot product over the first `count` columns, widened to whole quanta.
inline DoubleDouble dot(ConstDoubleDoubleRow a, ConstDoubleDoubleRow b, Index count) {
  const auto add_at = [&]<typename Value>(Double<Value>& sum, Index j) {
    sum = sum + loose_product<Value>({load<Value>(a.high + j), load<Value>(a.low + j)},
                                     {load<Value>(b.high + j), load<Value>(b.low + j)});
  };
  Double<Short> sum;
  Index j = 0;
  // Each addition waits long for the one before, so a long row is summed in several strands.
  if (constexpr Index strands = 2; count >= 4 * strands * lanes) {
    std::array<Double<Vector>, strands> sums;
    for (; j + (strands * lanes) <= count; j += strands * lanes) {
      for (Index i = 0; i < strands; ++i) add_at(sums[i], j + (i * lanes));
    }
    const Double<Vector> both = sums[0] + sums[1];
    for (Index i = 0; i < lanes; i += short_lanes) {
      const auto part = [i](const Vector& whole) {
        return load<Short>(reinterpret_cast<const double*>(&whole) + i);
      };
      sum = sum + Double<Short>{part(both.high), part(both.low)};
    }
  }
  for (; j < count; j += short_lanes) add_at(sum, j);
  DoubleDouble total{sum.high[0], sum.low[0]};
  for (Index i = 1; i < std::min(count, short_lanes); ++i) {
    total = total + DoubleDouble{sum.high[i], sum.low[i]};
  }
  return total;
}

}  // namespace gramfit
