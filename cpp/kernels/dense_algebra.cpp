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

// Eigen's order of summation follows a matrix's alignment, which is always the same here.

bool factor_cholesky(Matrix& upper) {
  Eigen::Ref<Eigen::MatrixXd> lower = flipped(upper);
  const Eigen::LLT<Eigen::Ref<Eigen::MatrixXd>> factor(lower);
  return factor.info() == Eigen::Success && lower.diagonal().allFinite();
}

Matrix transposed_inverse(const Matrix& upper) {
  constexpr Index panel = 192;  // solving by panels skips the zeros, two thirds of the work
  const Index size = upper.rows;
  Matrix result(size, size);
  auto inverse = flipped(result);
  inverse.diagonal().setOnes();
  for (Index first = 0; first < size; first += panel) {
    const Index end = std::min(size, first + panel);
    flipped(upper).topLeftCorner(end, end).transpose().triangularView<Eigen::Upper>().solveInPlace(
        inverse.block(0, first, end, end - first));
  }
  return result;
}

void factor_householder(Matrix& columns) {
  Eigen::Ref<Eigen::MatrixXd> tall = flipped(columns);
  const Eigen::HouseholderQR<Eigen::Ref<Eigen::MatrixXd>> factor(tall);
  tall.triangularView<Eigen::StrictlyLower>().setZero();
}

}  // namespace gramfit
