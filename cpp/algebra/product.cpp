#include "algebra/product.hpp"

// GCC 12 warns about its own AVX-512 intrinsics once Eigen inlines them.
#if defined(__GNUC__) && !defined(__clang__)
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#endif

#include <Eigen/Core>

namespace gramfit {

// Eigen is column-major, so it multiplies the transposes.
Matrix product(const Matrix& left, const Matrix& right) {
  using Factor = Eigen::Map<const Eigen::MatrixXd>;
  Matrix result(left.rows, right.columns);
  Eigen::Map<Eigen::MatrixXd>(result.values.data(), result.columns, result.rows).noalias() +=
      Factor(right.values.data(), right.columns, right.rows) *
      Factor(left.values.data(), left.columns, left.rows);
  return result;
}

Matrix transposed(const Matrix& matrix) {
  Matrix result(matrix.columns, matrix.rows);
  for (Index j = 0; j < matrix.columns; ++j) {
    for (Index i = 0; i < matrix.rows; ++i) result[j][i] = matrix[i][j];
  }
  return result;
}

std::vector<double> column_squares(const Matrix& matrix) {
  std::vector<double> sums(matrix.columns);
  for (Index i = 0; i < matrix.rows; ++i) {
    for (Index j = 0; j < matrix.columns; ++j) sums[j] += matrix[i][j] * matrix[i][j];
  }
  return sums;
}

}  // namespace gramfit
