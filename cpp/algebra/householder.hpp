// Reductions by Householder's reflections I − scale · v vᵀ, where v starts with 1.
//
// Each takes a matrix A whose squares stay in range. Only the one with pivots takes more rows than
// columns. Whatever one does to the rows of A, it also does to those of `sides`, the right-hand
// sides.
#pragma once

#include <cmath>
#include <vector>

#include "algebra/dense.hpp"

namespace gramfit {

// An orthogonal matrix Q, as a product of reflections.
struct Reflections {
  // Replaces `matrix` by Q times it.
  void apply(Matrix& matrix) const;

  Matrix vectors;  // row k holds the k-th v, from column k on
  std::vector<double> scales;
};

// A lower bidiagonal matrix.
struct Bidiagonal {
  std::vector<double> diagonal;
  std::vector<double> below;  // entry k is in row k + 1
};

// The range of the largest entries of a matrix's columns, less those that are all zeros.
struct ColumnSizes {
  explicit ColumnSizes(const Matrix& matrix);

  // Bidiagonalizing loses as many digits as the sizes differ by.
  bool are_alike() const { return most <= 1e5 * least; }

  double least = INFINITY;
  double most = 0;
};

// Writes A as P [B 0] Qᵀ. Gives Q, and replaces `sides` by Pᵀ times them.
Reflections bidiagonalize(const Matrix& given, Matrix& sides, Bidiagonal& result,
                          const Schedule& schedule);

// Replaces A by the R of its QR factorization with the largest remaining column first at each
// step. Gives the place in A of each column of R. A remainder of at most `tolerance` times its
// column counts as 0, and R keeps no rows of zeros.
std::vector<Index> triangularize_with_pivots(Matrix& matrix, Matrix& sides, double tolerance,
                                             const Schedule& schedule);

// Writes A as [L 0] Qᵀ with L lower triangular. Gives Q, and fills the corner of `upper` with Lᵀ.
Reflections triangularize_rows(Matrix matrix, Matrix& upper, const Schedule& schedule);

// Lets a long decomposition be interrupted, at some of its steps.
inline void poll_at_times(Index step, const Schedule& schedule) {
  if (step % 64 == 63 && schedule.poll) schedule.poll();
}

}  // namespace gramfit
