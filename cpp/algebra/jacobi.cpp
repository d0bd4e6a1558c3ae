#include "algebra/jacobi.hpp"

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <stdexcept>
#include <vector>

#include "algebra/householder.hpp"
#include "algebra/rows.hpp"

namespace gramfit {
namespace {

// Makes the first `count` entries of two rows orthogonal, and keeps their sums of squares up to
// date. False if they were so already.
bool orthogonalize(double* a, double* b, double& a_square, double& b_square, Index count,
                   Index width) {
  const double cross = dot(a, b, count);
  const double tolerance = DBL_EPSILON * std::sqrt(static_cast<double>(count));
  if (!(std::abs(cross) > tolerance * std::sqrt(a_square) * std::sqrt(b_square))) return false;
  const double gap = (a_square - b_square) / 2;
  const double larger = std::max(std::abs(gap), std::abs(cross));
  const double ratio = std::min(std::abs(gap), std::abs(cross)) / larger;
  const double tangent =
      cross / (gap + std::copysign(larger * std::sqrt(1 + (ratio * ratio)), gap));
  const double cosine = 1 / std::sqrt(1 + (tangent * tangent));
  rotate(a, b, {cosine, cosine * tangent}, width);
  a_square = std::max(a_square + (tangent * cross), 0.0);
  b_square = std::max(b_square - (tangent * cross), 0.0);
  return true;
}

// Visits each pair of rows once. False if all were orthogonal.
bool orthogonalize_pairs(Matrix& matrix, Index first, Index last, Index count,
                         const Schedule& schedule) {
  constexpr Index band = 16;  // rows that stay in the cache while the later ones stream past
  std::vector<double> squares(last - first);
  for (Index i = first; i < last; ++i) squares[i - first] = dot(matrix[i], matrix[i], count);
  bool has_rotated = false;
  for (Index top = first; top < last; top += band) {
    poll_at_times(top - first + band - 1, schedule);
    for (Index j = top + 1; j < last; ++j) {
      for (Index i = top; i < std::min(j, top + band); ++i) {
        has_rotated |= orthogonalize(matrix[i], matrix[j], squares[i - first], squares[j - first],
                                     count, matrix.columns);
      }
    }
  }
  return has_rotated;
}

}  // namespace

void orthogonalize_rows(Matrix& matrix, Index first, Index last, Index count,
                        const Schedule& schedule) {
  if (last - first < 2) return;
  for (Index sweeps = 0; orthogonalize_pairs(matrix, first, last, count, schedule); ++sweeps)
    require_few_sweeps(sweeps);
}

void require_few_sweeps(Index sweeps_for_each) {
  constexpr Index most_sweeps = 60;
  if (sweeps_for_each < most_sweeps) return;
  throw std::runtime_error("the singular value decomposition did not converge");
}

}  // namespace gramfit
