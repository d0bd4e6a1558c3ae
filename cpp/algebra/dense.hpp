// What Eigen does for us, behind plain types: it is slow to compile, so one file includes it.
#pragma once

#include <vector>

#include "kernels/buffer.hpp"
#include "kernels/simd.hpp"
#include "run/scheduler.hpp"

namespace gramfit {

// Some rows of a row-major matrix, which lie `stride` apart.
struct MatrixView {
  const double* values;
  Index rows;
  Index columns;
  Index stride;
};

// A row-major matrix that starts as zeros.
struct Matrix {
  Matrix() = default;
  Matrix(Index row_count, Index column_count)
      : rows(row_count), columns(column_count), values(row_count * column_count) {}

  double* operator[](Index row) { return values.data() + (row * columns); }
  const double* operator[](Index row) const { return values.data() + (row * columns); }

  MatrixView view(Index first, Index last) const {
    return {(*this)[first], last - first, columns, columns};
  }
  MatrixView view() const { return view(0, rows); }

  Index rows = 0;
  Index columns = 0;
  Buffer values;
};

// Writes A Bᵀ to rows that lie `stride` apart.
void multiply_by_transpose(MatrixView a, MatrixView b, double* out, Index stride);

// Replaces the upper triangle of a symmetric G by R, where RᵀR = G.
// False, with the matrix spoilt, unless G is positive definite.
// Given `skipped`, it passes over each column that the earlier ones nearly determine, and lists it
// there. That column's row of R is then the identity's.
bool factor_cholesky(Matrix& upper, const Schedule& schedule,
                     std::vector<Index>* skipped = nullptr);

// Rows [first, last) of R⁻ᵀ, as far as column `last`, for an upper triangular R.
Matrix transposed_inverse(const Matrix& upper, Index first, Index last);

// The rows of `columns` are the columns of a tall matrix. Replaces it by Householder's R, with
// zeros below the diagonal.
void factor_householder(Matrix& columns);

}  // namespace gramfit
