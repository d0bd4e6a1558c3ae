#include "algebra/dense.hpp"

// GCC 12 warns about its own AVX-512 intrinsics once Eigen inlines them.
#if defined(__GNUC__) && !defined(__clang__)
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#endif

#include <Eigen/Cholesky>
#include <Eigen/QR>
#include <algorithm>
#include <cmath>

#include "run/ranges.hpp"

namespace gramfit {
namespace {

// Eigen is column-major, so it sees the transpose.
Eigen::Map<Eigen::MatrixXd> flipped(Matrix& matrix) {
  return {matrix.values.data(), matrix.columns, matrix.rows};
}
Eigen::Map<const Eigen::MatrixXd> flipped(const Matrix& matrix) {
  return {matrix.values.data(), matrix.columns, matrix.rows};
}

// A pivot under this share of its column's squares may be only rounding.
constexpr double least_pivot_share = 1e-7;

// Cholesky's factorization of the lower triangle. It gives the columns that it passed over.
std::vector<Index> factor_skipping(Eigen::Ref<Eigen::MatrixXd> lower, const double* squares) {
  std::vector<Index> skipped;
  const Index size = lower.rows();
  for (Index j = 0; j < size; ++j) {
    auto column = lower.col(j).tail(size - j);
    if (!(column[0] > least_pivot_share * squares[j])) {
      column.setZero();
      column[0] = 1;
      skipped.push_back(j);
      continue;
    }
    column /= std::sqrt(column[0]);
    for (Index k = j + 1; k < size; ++k)
      lower.col(k).tail(size - k) -= lower(k, j) * column.tail(size - k);
  }
  return skipped;
}

}  // namespace

// Eigen's order of summation follows a matrix's alignment, which is always the same here.

void multiply_by_transpose(MatrixView a, MatrixView b, double* out, Index stride) {
  using Stride = Eigen::OuterStride<>;
  const auto flip = [](MatrixView view) {
    return Eigen::Map<const Eigen::MatrixXd, 0, Stride>(view.values, view.columns, view.rows,
                                                        Stride(view.stride));
  };
  Eigen::Map<Eigen::MatrixXd, 0, Stride>(out, b.rows, a.rows, Stride(stride)).noalias() =
      flip(b).transpose() * flip(a);
}

// A panel of columns at a time, whose blocks each take in all the earlier panels at once.
bool factor_cholesky(Matrix& upper, const Schedule& schedule, std::vector<Index>* skipped) {
  auto lower = flipped(upper);
  const Eigen::VectorXd squares = lower.diagonal();
  for (Index done = 0; done < upper.rows; done += range_length) {
    const Index width = std::min(range_length, upper.rows - done);
    const Index end = done + width;
    Eigen::Ref<Eigen::MatrixXd> corner = lower.block(done, done, width, width);
    const auto earlier = lower.block(done, 0, width, done);
    bool is_definite = false;
    std::vector<Index> passed_over;
    run_ranges(upper.rows - done, schedule, [&](Index first, Index last) {
      if (first > 0) {
        lower.block(done + first, done, last - first, width).noalias() -=
            lower.block(done + first, 0, last - first, done) * earlier.transpose();
        return;
      }
      if (done > 0) corner.selfadjointView<Eigen::Lower>().rankUpdate(earlier, -1);
      const Eigen::MatrixXd before =
          skipped == nullptr ? Eigen::MatrixXd() : Eigen::MatrixXd(corner);
      const Eigen::LLT<Eigen::Ref<Eigen::MatrixXd>> factor(corner);
      is_definite = factor.info() == Eigen::Success && corner.diagonal().allFinite();
      if (skipped == nullptr) return;
      const auto pivots = corner.diagonal().array().square();
      if (is_definite && (pivots > least_pivot_share * squares.segment(done, width).array()).all())
        return;
      corner = before;
      passed_over = factor_skipping(corner, squares.data() + done);
      is_definite = corner.diagonal().allFinite();
    });
    if (!is_definite) return false;
    run_ranges(upper.rows - end, schedule, [&](Index first, Index last) {
      corner.transpose().triangularView<Eigen::Upper>().solveInPlace<Eigen::OnTheRight>(
          lower.block(end + first, done, last - first, width));
    });
    for (const Index j : passed_over) {
      lower.col(done + j).tail(upper.rows - end).setZero();
      skipped->push_back(done + j);
    }
  }
  return true;
}

// Most of the work is in products of blocks, which are quicker than a triangular solve.
Matrix transposed_inverse(const Matrix& upper, Index first, Index last) {
  constexpr Index step = 24;
  Matrix result(last - first, last);
  auto inverse = flipped(result);
  const auto lower = flipped(upper);
  inverse.bottomRows(last - first).diagonal().setOnes();
  for (Index end = last; end > 0; end -= step) {
    const Index top = std::max<Index>(0, end - step);
    const Index nonzero = last - std::max(first, top);
    auto rows = inverse.block(top, inverse.cols() - nonzero, end - top, nonzero);
    rows.noalias() -= lower.block(end, top, last - end, end - top).transpose() *
                      inverse.bottomRightCorner(last - end, nonzero);
    lower.block(top, top, end - top, end - top)
        .transpose()
        .triangularView<Eigen::Upper>()
        .solveInPlace(rows);
  }
  return result;
}

void factor_householder(Matrix& columns) {
  Eigen::Ref<Eigen::MatrixXd> tall = flipped(columns);
  const Eigen::HouseholderQR<Eigen::Ref<Eigen::MatrixXd>> factor(tall);
  tall.triangularView<Eigen::StrictlyLower>().setZero();
}

}  // namespace gramfit
