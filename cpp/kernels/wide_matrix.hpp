// Rows of double-doubles, kept as separate high and low parts so that they vectorise.
#pragma once

#include <algorithm>

#include "kernels/buffer.hpp"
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

  Wide operator[](Index column) const { return {high[column], low[column]}; }
  void set(Index column, Wide value) const {
    high[column] = value.high;
    low[column] = value.low;
  }
  void add(Index column, Wide value) const { set(column, (*this)[column] + value); }
  operator BasicRow<const double>() const { return {high, low}; }  // NOLINT(*-explicit-*)
};
using WideRow = BasicRow<double>;
using ConstWideRow = BasicRow<const double>;

template <typename Value>
[[gnu::always_inline]] inline void add_scaled_at(WideRow to, Wide factor, ConstWideRow from,
                                                 Index j) {
  const Double<Value> sum =
      Double<Value>{load<Value>(to.high + j), load<Value>(to.low + j)} +
      loose_product<Value>({broadcast<Value>(factor.high), broadcast<Value>(factor.low)},
                           {load<Value>(from.high + j), load<Value>(from.low + j)});
  store(to.high + j, sum.high);
  store(to.low + j, sum.low);
}

// to += factor · from, over the columns [first, last), widened to whole quanta.
[[gnu::always_inline]] inline void add_scaled(WideRow to, Wide factor, ConstWideRow from,
                                              Index first, Index last) {
  constexpr Index long_row = 32;
  Index j = round_down(first);
  const Index end = round_up(last, row_quantum);
  if (lanes > short_lanes && end - j >= long_row) {
    for (; j + lanes <= end; j += lanes) add_scaled_at<Vector>(to, factor, from, j);
  }
  for (; j < end; j += short_lanes) add_scaled_at<Short>(to, factor, from, j);
}

// The dot product over the first `count` columns, widened to whole quanta.
inline Wide dot(ConstWideRow a, ConstWideRow b, Index count) {
  Double<Short> sum;
  for (Index j = 0; j < count; j += short_lanes) {
    sum = sum + loose_product<Short>({load<Short>(a.high + j), load<Short>(a.low + j)},
                                     {load<Short>(b.high + j), load<Short>(b.low + j)});
  }
  Wide total{sum.high[0], sum.low[0]};
  for (Index i = 1; i < std::min(count, short_lanes); ++i) {
    total = total + Wide{sum.high[i], sum.low[i]};
  }
  return total;
}

// A matrix that starts as zeros.
class WideMatrix {
 public:
  WideMatrix() = default;
  WideMatrix(Index rows, Index columns)
      : rows_(rows), padded_(round_up(columns, row_quantum)), values_(2 * rows * padded_) {}

  WideRow operator[](Index row) {
    double* start = values_.data() + (2 * row * padded_);
    return {start, start + padded_};
  }
  ConstWideRow operator[](Index row) const {
    const double* start = values_.data() + (2 * row * padded_);
    return {start, start + padded_};
  }
  Index rows() const { return rows_; }
  void set_zero() { std::ranges::fill(values_, 0); }

  // For a square matrix: copies the upper triangle to the lower.
  void mirror_upper() {
    constexpr Index band = 16;  // of source rows, which stay in the cache
    for (Index first = 0; first < rows_; first += band) {
      for (Index i = first; i < rows_; ++i) {
        for (Index j = first; j < std::min(i, first + band); ++j) (*this)[i].set(j, (*this)[j][i]);
      }
    }
  }

 private:
  Index rows_ = 0;
  Index padded_ = 0;
  Buffer values_;
};

// The upper trapezoid of a height × width matrix, packed: row a starts at a's quantum.
// Entries left of the diagonal are padding, with no meaning.
class Trapezoid {
 public:
  Trapezoid() = default;
  Trapezoid(Index height, Index width)
      : height_(height),
        width_(width),
        padded_(round_up(width, row_quantum)),
        size_(start(height)) {}

  Index height() const { return height_; }
  Index width() const { return width_; }
  Index size() const { return size_; }  // in doubles

  template <typename Number>
  BasicRow<Number> row(Number* values, Index a) const {
    Number* high = values + (start(a) - round_down(a));
    return {high, high + (padded_ - round_down(a))};
  }

  Wide at(const double* values, Index a, Index b) const {
    return row(values, std::min(a, b))[std::max(a, b)];
  }

 private:
  Index start(Index a) const {
    const Index skipped = round_down(a);
    return (2 * a * padded_) - (skipped * ((2 * a) - skipped - row_quantum));
  }

  Index height_ = 0;
  Index width_ = 0;
  Index padded_ = 0;
  Index size_ = 0;
};

}  // namespace gramfit
