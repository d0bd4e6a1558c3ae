// The covariance is AᵀJA, where A has the coefficients' response to each score and J is a diagonal
// of signs. Rotations that leave J as it is make the rows of A orthogonal, and they are then the
// eigenvectors (Veselić, 1993). V is never formed, so the columns' units and offsets cost no
// digits.
#include "covariance/repair.hpp"

#include <algorithm>
#include <cmath>

#include "algebra/rows.hpp"
#include "columns/errors.hpp"
#include "run/each.hpp"

namespace gramfit {
namespace {

// Scores shorter than this, beside the longest, are what cancellation leaves of sums in double.
constexpr double least_length = 1e-7;

constexpr double least_cosine = 1e-12;
constexpr Index most_sweeps = 60;

// Each row holds a row of A, and then the whitened score behind it.
class Rotations {
 public:
  Rotations(Matrix& rows, Index width, Index positive)
      : rows_(rows), width_(width), positive_(positive), squares_(rows.rows) {}

  // Blocks of rows meet as teams do in a tournament, so that each round's work is independent.
  bool sweep(const Schedule& schedule) {
    for (Index i = 0; i < rows_.rows; ++i) squares_[i] = dot(rows_[i], rows_[i], width_);
    const Index blocks = (rows_.rows + block_rows - 1) / block_rows;
    const Schedule alone;
    std::vector<Index> turns(blocks);
    for (Index round = 0; round < blocks; ++round) {
      run_each(blocks, blocks > 4 ? schedule : alone, [&](Index a) {
        if (const Index b = (round + blocks - a) % blocks; a <= b) turns[a] += turn_blocks(a, b);
      });
    }
    return std::ranges::any_of(turns, [](Index count) { return count > 0; });
  }

 private:
  static constexpr Index block_rows = 24;

  Index turn_blocks(Index a, Index b) {
    Index turns = 0;
    for (Index i = a * block_rows; i < std::min(rows_.rows, (a + 1) * block_rows); ++i) {
      const Index end = std::min(rows_.rows, (b + 1) * block_rows);
      for (Index j = std::max(i + 1, b * block_rows); j < end; ++j) turns += turn(i, j) ? 1 : 0;
    }
    return turns;
  }

  bool turn(Index i, Index j) {
    double* first = rows_[i];
    double* second = rows_[j];
    const double product = dot(first, second, width_);
    if (!(std::abs(product) > least_cosine * std::sqrt(squares_[i]) * std::sqrt(squares_[j])))
      return false;
    // The rotation is circular for rows of one sign, and otherwise hyperbolic.
    const double sign = (i < positive_) == (j < positive_) ? 1 : -1;
    const double ratio = (squares_[i] - (sign * squares_[j])) / (2 * product);
    const double size = std::abs(ratio);
    const double root = sign > 0 ? std::hypot(size, 1) : std::sqrt(size - 1) * std::sqrt(size + 1);
    if (!(root > 0)) return false;
    const double tangent = std::copysign(1 / (size + root), ratio);
    const double cosine = 1 / std::sqrt(1 + (sign * tangent * tangent));
    const double sine = cosine * tangent;
    for (Index k = 0, end = rows_.columns; k < end; k += lanes) {
      const Vector a = load(first + k);
      const Vector b = load(second + k);
      store(first + k, multiply_add(broadcast(cosine), a, (sign * sine) * b));
      store(second + k, multiply_add(broadcast(cosine), b, -sine * a));
    }
    squares_[i] = dot(first, first, width_);
    squares_[j] = dot(second, second, width_);
    return true;
  }

  Matrix& rows_;
  Index width_;
  Index positive_;
  std::vector<double> squares_;
};

double length_of(const Matrix& matrix, Index row) {
  return std::sqrt(dot(matrix[row], matrix[row], matrix.columns));
}

// For each coefficient that is kept, a row whose product with a whitened score is its response.
Matrix responses_of(const Design& design, const Schedule& schedule) {
  SparseRows units = Design::unit_rows(0, design.layout->width);
  std::erase_if(units, [&](const SparseRow& row) {
    const Index slope = design.arrangement->places[row[0].column];
    return slope >= 0 && !design.factorization.keeps(slope);
  });
  return design.in_full(design.whiten(units, schedule));
}

}  // namespace

bool repair(const Solution& solution, SparseRows& positive, const SparseRows& negative,
            const Schedule& schedule) {
  const Design& design = *solution.design;
  SparseRows all = positive;
  all.insert(all.end(), negative.begin(), negative.end());
  const Matrix scores = design.in_full(design.whiten(all, schedule));
  double longest = std::sqrt(solution.sse / design.observations);
  double longest_negative = 0;
  for (Index i = 0; i < scores.rows; ++i) {
    longest = std::max(longest, length_of(scores, i));
    if (i >= std::ssize(positive))
      longest_negative = std::max(longest_negative, length_of(scores, i));
  }
  if (longest_negative <= least_length * longest) return false;

  const Matrix responses = responses_of(design, schedule);
  const Index width = round_up(design.rank, lanes);
  Matrix rows(scores.rows, 2 * width);
  multiply_by_transpose(scores.view(), responses.view(), rows[0], rows.columns);
  const double largest =
      std::abs(std::ranges::max(rows.values, {}, [](double value) { return std::abs(value); }));
  for (double& value : rows.values) value /= largest;
  for (Index i = 0; i < rows.rows; ++i) std::copy_n(scores[i], design.rank, rows[i] + width);
  Rotations rotations(rows, width, std::ssize(positive));
  for (Index sweeps = 0; rotations.sweep(schedule); ++sweeps) {
    if (sweeps == most_sweeps) {
      throw DataError(
          "the covariance of clusters in several ways has negative eigenvalues, and their repair "
          "did not converge. Cluster in one way, or absorb the model's factors.");
    }
  }
  for (Index i = 0; i < std::ssize(positive); ++i) positive[i] = design.unwhiten(rows[i] + width);
  return true;
}

}  // namespace gramfit
