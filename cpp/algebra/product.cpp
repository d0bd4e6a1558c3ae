#include "algebra/product.hpp"

// GCC 12 warns about its own AVX-512 intrinsics once Eigen inlines them.
#if defined(__GNUC__) && !defined(__clang__)
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#endif

#include <Eigen/Core>
#include <array>

#include "kernels/transpose.hpp"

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

Matrix transposed(MatrixView from) {
  Matrix result(from.columns, from.rows);
  const Index whole_rows = from.rows / lanes * lanes;
  const Index whole_columns = from.columns / lanes * lanes;
  std::array<const double*, lanes> rows;
  for (Index top = 0; top < whole_rows; top += lanes) {
    for (Index i = 0; i < lanes; ++i) rows[i] = from.values + ((top + i) * from.stride);
    for (Index left = 0; left < whole_columns; left += lanes) {
      const std::array square = rows_of<Vector>(rows.data(), left);
#pragma GCC unroll 8
      for (Index j = 0; j < lanes; ++j) store(result[left + j] + top, square[j]);
    }
  }
  for (Index i = 0; i < from.rows; ++i) {
    for (Index j = i < whole_rows ? whole_columns : 0; j < from.columns; ++j)
      result[j][i] = from.values[(i * from.stride) + j];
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
