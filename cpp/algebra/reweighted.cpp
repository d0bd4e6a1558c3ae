#include "algebra/reweighted.hpp"

#include <algorithm>
#include <array>
#include <cfloat>
#include <utility>

namespace gramfit {
namespace {

// A column of the block stays in registers.
constexpr Index block_rows = vector_registers / 2;
using BlockColumn = std::array<Vector, block_rows>;

[[gnu::always_inline]] inline Vector add_products(Vector start, const BlockColumn& a,
                                                  const Vector* b) {
  std::array<Vector, 4> sums{start};
#pragma GCC unroll 16
  for (Index i = 0; i < block_rows; ++i) sums[i % 4] = multiply_add(a[i], b[i], sums[i % 4]);
  return (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

}  // namespace

ReweightedFits::ReweightedFits(Index columns, Poll poll)
    : columns_(columns),
      poll_(std::move(poll)),
      upper_(columns * (columns + 1) / 2),
      block_(columns * block_rows) {}

void ReweightedFits::poll_after(Index rows) {
  constexpr Index work_between_polls = 10'000'000;
  work_since_poll_ += rows * columns_ * columns_;
  if (!poll_ || work_since_poll_ < work_between_polls) return;
  work_since_poll_ = 0;
  poll_();
}

void ReweightedFits::add(MatrixView rows, const Vector* weights) {
  for (Index top = 0; top < rows.rows; top += block_rows) {
    const Index count = std::min(block_rows, rows.rows - top);
    if (count < block_rows) std::ranges::fill(block_, Vector{});
    Index first_nonzero = columns_;
    for (Index i = 0; i < count; ++i) {
      const double* row = rows.values + ((top + i) * rows.stride);
      const Vector root = square_root(weights[top + i]);
      for (Index j = 0; j < columns_; ++j) block_[(j * block_rows) + i] = root * row[j];
      first_nonzero = std::find_if(row, row + first_nonzero, [](double x) { return x != 0; }) - row;
    }
    for (Index j = first_nonzero; j < columns_ - 1; ++j) reflect(j);
    poll_after(count);
  }
}

// Clears the block's column j into row j of R. That row changes sign, to keep its pivot positive.
void ReweightedFits::reflect(Index j) {
  Vector* upper = upper_row(j);
  BlockColumn pivots;
  std::copy_n(&block_[j * block_rows], block_rows, pivots.begin());
  const Vector norm = square_root(add_products(upper[j] * upper[j], pivots, pivots.data()));
  const Vector head = upper[j] + norm;
  const Vector inverse = 1.0 / ((norm * head) + DBL_MIN);
  upper[j] = norm;
  Vector* column = &block_[(j + 1) * block_rows];
  for (Index k = j + 1, end = columns_; k < end; ++k, column += block_rows) {
    const Vector amount = add_products(head * upper[k], pivots, column) * inverse;
    upper[k] = multiply_add(amount, head, -upper[k]);
#pragma GCC unroll 16
    for (Index i = 0; i < block_rows; ++i) column[i] = multiply_add(-amount, pivots[i], column[i]);
  }
}

std::vector<Vector> ReweightedFits::coefficients() const {
  std::vector result(columns_, broadcast(-1));
  for (Index j = columns_ - 2; j >= 0; --j) {
    const Vector* upper = upper_.data() + start(j);
    Vector sum{};
    for (Index k = j + 1; k < columns_; ++k) sum = multiply_add(upper[k], result[k], sum);
    result[j] = -sum / (upper[j] + DBL_MIN);
  }
  return result;
}

Vector ReweightedFits::variance(const double* row) {
  poll_after(1);
  Vector* rest = block_.data();
  for (Index j = 0; j < columns_; ++j) rest[j] = broadcast(row[j]);
  Vector sum{};
  for (Index j = 0, end = columns_ - 1; j < end; ++j) {
    const Vector* upper = upper_row(j);
    const Vector whitened = rest[j] / (upper[j] + DBL_MIN);
    sum = multiply_add(whitened, whitened, sum);
    for (Index k = j + 1; k < end; ++k) rest[k] = multiply_add(-whitened, upper[k], rest[k]);
  }
  return sum;
}

}  // namespace gramfit
