// Matrices of double-doubles, whole or packed.
#pragma once

#include <algorithm>

#include "kernels/buffer.hpp"
#include "kernels/double_double_row.hpp"

namespace gramfit {

// A matrix that starts as zeros.
class DoubleDoubleMatrix {
 public:
  DoubleDoubleMatrix() = default;
  DoubleDoubleMatrix(Index rows, Index columns)
      : rows_(rows), padded_(round_up(columns, row_quantum)), values_(2 * rows * padded_) {}

  DoubleDoubleRow operator[](Index row) {
    double* start = values_.data() + (2 * row * padded_);
    return {start, start + padded_};
  }
  ConstDoubleDoubleRow operator[](Index row) const {
    const double* start = values_.data() + (2 * row * padded_);
    return {start, start + padded_};
  }
  Index rows() const { return rows_; }
  void set_zero() { std::ranges::fill(values_, 0); }

 private:
  Index rows_ = 0;
  Index padded_ = 0;
  Buffer values_;
};

// The upper trapezoid of a height × width matrix, packed: row a starts at a's quantum.
// Entries left of the diagonal are padding, with no meaning. `with_diagonal` adds the rest of
// the diagonal of the width × width matrix, whose other entries under the trapezoid count as 0.
class Trapezoid {
 public:
  Trapezoid() = default;
  Trapezoid(Index height, Index width, bool with_diagonal = false)
      : height_(height),
        width_(width),
        padded_(round_up(width, row_quantum)),
        has_diagonal_(with_diagonal && height < width),
        size_(start(height) + (has_diagonal_ ? 2 * padded_ : 0)) {}

  Index height() const { return height_; }
  Index width() const { return width_; }
  Index size() const { return size_; }  // in doubles

  template <typename Number>
  BasicRow<Number> row(Number* values, Index a) const {
    Number* high = values + (start(a) - round_down(a));
    return {high, high + (padded_ - round_down(a))};
  }

  // By column, from `height` on.
  bool has_diagonal() const { return has_diagonal_; }
  template <typename Number>
  BasicRow<Number> diagonal(Number* values) const {
    return {values + size_ - (2 * padded_), values + size_ - padded_};
  }

  // Whether a kernel must work on the block that has its corner here.
  bool needs_block(Index a, Index b) const { return a < height_ || (has_diagonal_ && a == b); }

  DoubleDouble at(const double* values, Index a, Index b) const {
    if (has_diagonal_ && std::min(a, b) >= height_)
      return a == b ? diagonal(values)[a] : DoubleDouble{};
    // With a branch, a loop over b finds row a only once.
    return a <= b ? row(values, a)[b] : row(values, b)[a];
  }

 private:
  Index start(Index a) const {
    const Index skipped = round_down(a);
    return (2 * a * padded_) - (skipped * ((2 * a) - skipped - row_quantum));
  }

  Index height_ = 0;
  Index width_ = 0;
  Index padded_ = 0;
  bool has_diagonal_ = false;
  Index size_ = 0;
};

// The lower triangle of a square matrix, packed, which starts as zeros. Row a ends with a's
// quantum.
class DoubleDoubleTriangle {
 public:
  DoubleDoubleTriangle() = default;
  explicit DoubleDoubleTriangle(Index size) : values_(start(size)) {}

  DoubleDoubleRow operator[](Index a) {
    return {&values_[start(a)], &values_[start(a) + length(a)]};
  }
  ConstDoubleDoubleRow operator[](Index a) const {
    return {&values_[start(a)], &values_[start(a) + length(a)]};
  }
  void set_zero() { std::ranges::fill(values_, 0); }

 private:
  static Index length(Index a) { return round_down(a) + row_quantum; }
  static Index start(Index a) { return length(a) * ((2 * a) - round_down(a)); }

  Buffer values_;
};

// A symmetric matrix, kept as its packed upper triangle, which starts as zeros. The rows from
// `height` on hold only their entry on the diagonal.
class DoubleDoubleSymmetric {
 public:
  explicit DoubleDoubleSymmetric(Index size) : DoubleDoubleSymmetric(size, size) {}
  DoubleDoubleSymmetric(Index size, Index height)
      : shape_(height, size, true), values_(shape_.size()) {}

  DoubleDoubleRow operator[](Index a) {
    return a < height() ? shape_.row(values_.data(), a) : shape_.diagonal(values_.data());
  }
  ConstDoubleDoubleRow operator[](Index a) const {
    return a < height() ? shape_.row(values_.data(), a) : shape_.diagonal(values_.data());
  }
  Index size() const { return shape_.width(); }
  Index height() const { return shape_.height(); }

  // Row a += factor · vector, from the diagonal on.
  void add_to_row(Index a, DoubleDouble factor, ConstDoubleDoubleRow vector) {
    a < height() ? add_scaled((*this)[a], factor, vector, a, size())
                 : (*this)[a].add(a, factor * vector[a]);
  }
  void set(Index a, Index b, DoubleDouble value) {
    a <= b ? (*this)[a].set(b, value) : (*this)[b].set(a, value);
  }

  // Gives the padding left of the diagonal its true values, which `add_product` needs.
  void complete() {
    for (Index a = 0; a < height(); ++a) {
      for (Index b = round_down(a); b < a; ++b) (*this)[a].set(b, (*this)[b][a]);
    }
  }

  // to += sign · this · vector, for a vector whose entries from `count` on are zeros or absent.
  void add_product(DoubleDoubleRow to, double sign, ConstDoubleDoubleRow vector,
                   Index count) const {
    for (Index a = 0; a < count; ++a) {
      const ConstDoubleDoubleRow row = (*this)[a];
      const DoubleDouble factor{sign * vector.high[a], sign * vector.low[a]};
      if (factor.high != 0) add_scaled(to, factor, row, a, size());
      const Index next = round_down(a) + row_quantum;
      if (next >= count) continue;
      const DoubleDouble rest = dot(row.from(next), vector.from(next), count - next);
      to.add(a, {sign * rest.high, sign * rest.low});
    }
  }

 private:
  Trapezoid shape_;
  Buffer values_;
};

}  // namespace gramfit
