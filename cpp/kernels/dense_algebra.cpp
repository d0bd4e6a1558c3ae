#include "kernels/dense_algebra.hpp"

// GCC 12 warns about its own AVX-512 intrinsics once Eigen inlines them.
#if defined(__GNUC__) && !defined(__clang__)
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#endif

#include <Eigen/Cholesky>
#include <Eigen/QR>
#include <algorithm>

namespace gramfit {
namespace {

// Eigen is column-major, so it sees the transpose.
Eigen::Map<Eigen::MatrixXd> flipped(Matrix& matrix) {
  return {matrix.values.data(), matrix.columns, matrix.rows};
}
Eigen::Map<const Eigen::MatrixXd> flipped(const Matrix& matrix) {
  return {matrix.values.data(), matrix.columns, matrix.rows};
}

}  // namespace

// Eigen's order of summation follows a matrix's alignment. Each routine therefore works on
// Eigen's own aligned copy, and gives the same bits wherever the input lies.

bool factor_cholesky(Matrix& upper) {
  const Eigen::LLT<Eigen::MatrixXd> factor(flipped(upper));
  flipped(upper) = factor.matrixLLT();
  return factor.info() == Eigen::Success && factor.matrixLLT().diagonal().allFinite();
}

Matrix invert_upper(const Matrix& upper) {
  constexpr Index panel = 96;  // solving by panels skips the zeros, two thirds of the work
  const Index size = upper.rows;
  const Eigen::MatrixXd lower = flipped(upper);
  Eigen::MatrixXd inverse = Eigen::MatrixXd::Identity(size, size);
  for (Index first = 0; first < size; first += panel) {
    const Index rest = size - first;
    lower.bottomRightCorner(rest, rest)
        .triangularView<Eigen::Lower>()
        .solveInPlace(inverse.block(first, first, rest, std::min(panel, rest)));
  }
  Matrix result(size, size);
  flipped(result) = inverse;
  return result;
}

void factor_householder(Matrix& columns) {
  const Eigen::HouseholderQR<Eigen::MatrixXd> factor(flipped(columns));
  flipped(columns) = factor.matrixQR().triangularView<Eigen::Upper>();
}

Matrix multiply(const Matrix& left, const Matrix& right) {
  const Eigen::MatrixXd product = Eigen::MatrixXd(flipped(right)) * Eigen::MatrixXd(flipped(left));
  Matrix result(left.rows, right.columns);
  flipped(result) = product;
  return result;
}

Matrix transposed(const Matrix& matrix) {
  Matrix result(matrix.columns, matrix.rows);
  flipped(result) = flipped(matrix).transpose();
  return result;
}

}  // namespace gramfit
