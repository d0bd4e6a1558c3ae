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

constexpr Index panel = 128;

// Eigen is column-major, so it sees the transpose.
Eigen::Map<Eigen::MatrixXd> flipped(Matrix& matrix) {
  return {matrix.values.data(), matrix.columns, matrix.rows};
}
Eigen::Map<const Eigen::MatrixXd> flipped(const Matrix& matrix) {
  return {matrix.values.data(), matrix.columns, matrix.rows};
}

}  // namespace

// Eigen's order of summation follows a matrix's alignment, which is always the same here.

bool factor_cholesky(Matrix& upper, const std::function<void()>& poll) {
  auto lower = flipped(upper);
  for (Index first = 0; first < upper.rows; first += panel) {
    const Index width = std::min(panel, upper.rows - first);
    const Index rest = upper.rows - first - width;
    Eigen::Ref<Eigen::MatrixXd> corner = lower.block(first, first, width, width);
    const Eigen::LLT<Eigen::Ref<Eigen::MatrixXd>> factor(corner);
    if (factor.info() != Eigen::Success || !corner.diagonal().allFinite()) return false;
    if (rest == 0) break;
    auto below = lower.block(first + width, first, rest, width);
    factor.matrixU().solveInPlace<Eigen::OnTheRight>(below);
    lower.bottomRightCorner(rest, rest).selfadjointView<Eigen::Lower>().rankUpdate(below, -1);
    if (poll) poll();
  }
  return true;
}

// Solving by panels skips the zeros, two thirds of the work.
Matrix transposed_inverse(const Matrix& upper, const std::function<void()>& poll) {
  const Index size = upper.rows;
  Matrix result(size, size);
  auto inverse = flipped(result);
  inverse.diagonal().setOnes();
  for (Index first = 0; first < size; first += panel) {
    if (first > 0 && poll) poll();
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
