// The covariance is AᵀJA, where A has the coefficients' response to each score and J is a diagonal
// of signs. Rotations that leave J as it is make the rows of A orthogonal, and they are then the
// eigenvectors (Veselić, 1993). V is never formed, so the columns' units and offsets cost no
// digits.
#include "covariance/repair.hpp"

#include <algorithm>
#include <cmath>

#include "algebra/product.hpp"
#include "algebra/rows.hpp"
#include "columns/errors.hpp"
#include "run/each.hpp"
#include "solve/meat_root.hpp"

namespace gramfit {
namespace {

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
    const double excess = sign < 0 && size < 1.001 ? excess_of(first, second, product) : size - 1;
    const double root = sign > 0 ? std::hypot(size, 1) : std::sqrt(excess) * std::sqrt(size + 1);
    if (!(root > 0)) return false;
    const double tangent = std::copysign(1 / (size + root), ratio);
    const double cosine =
        1 / std::sqrt(sign > 0 ? 1 + (tangent * tangent) : 2 * root * std::abs(tangent));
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

  // (‖a‖² + ‖b‖²) / |2 aᵀb| − 1, for rows that are nearly the same but for their sign.
  double excess_of(const double* a, const double* b, double product) const {
    double squares = 0;
    for (Index k = 0; k < width_; ++k) {
      const double difference = product > 0 ? a[k] - b[k] : a[k] + b[k];
      squares += difference * difference;
    }
    return squares / std::abs(2 * product);
  }

  Matrix& rows_;
  Index width_;
  Index positive_;
  std::vector<double> squares_;
};

// Whitened scores, of which the first so many count positively and the rest negatively.
struct SignedScores {
  Matrix rows;
  Index positive;
};

// The same meat from independent rows, none of them only rounding. Columns that are only rounding
// can give long rows that cancel, which no rotation would tell apart.
SignedScores factor_again(const SignedScores& scores, double longest, const Schedule& schedule) {
  const Index rank = scores.rows.columns;
  Matrix columns = transposed(scores.rows);
  for (double& value : columns.values) value /= longest;
  Matrix with_signs = columns;
  for (Index j = 0; j < rank; ++j) {
    for (Index i = scores.positive; i < columns.columns; ++i) with_signs[j][i] = -columns[j][i];
  }
  DoubleDoubleSymmetric meat(rank);
  run_ranges(rank, schedule, [&](Index first, Index last) {
    Matrix block(last - first, rank);
    multiply_by_transpose(columns.view(first, last), with_signs.view(), block[0], rank);
    for (Index j = first; j < last; ++j)
      std::copy(block[j - first] + j, block[j - first + 1], meat[j].high + j);
  });
  Buffer positive;
  Buffer negative;
  const auto keep_in = [&](Buffer& values) {
    return [&](DoubleDoubleRow row) {
      if (length_of(row.high, rank) <= least_length) return;
      for (Index j = 0; j < rank; ++j) values.push_back(row.high[j] * longest);
    };
  };
  // With such norms, the elimination ends not far below the least length.
  const std::vector<double> norms(rank, 0x1p44 * least_length);
  for_each_row_of_root(meat, norms, schedule, keep_in(positive), keep_in(negative));
  Matrix rows((std::ssize(positive) + std::ssize(negative)) / rank, rank);
  std::ranges::copy(negative, std::ranges::copy(positive, rows.values.begin()).out);
  return {std::move(rows), std::ssize(positive) / rank};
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

void make_eigenvectors(SignedScores& scores, const Design& design, const Schedule& schedule) {
  const Index width = round_up(design.rank, lanes);
  Matrix rows(scores.rows.rows, 2 * width);
  multiply_by_transpose(scores.rows.view(), responses_of(design, schedule).view(), rows[0],
                        rows.columns);
  const double largest =
      std::abs(std::ranges::max(rows.values, {}, [](double value) { return std::abs(value); }));
  for (double& value : rows.values) value /= largest;
  for (Index i = 0; i < rows.rows; ++i) std::copy_n(scores.rows[i], design.rank, rows[i] + width);
  Rotations rotations(rows, width, scores.positive);
  for (Index sweeps = 0; rotations.sweep(schedule); ++sweeps) {
    if (sweeps == most_sweeps) {
      throw DataError(
          "the covariance of clusters in several ways has negative eigenvalues, and their repair "
          "did not converge. Cluster in one way, or absorb the model's factors.");
    }
  }
  for (Index i = 0; i < rows.rows; ++i) std::copy_n(rows[i] + width, design.rank, scores.rows[i]);
}

}  // namespace

bool repair(const Solution& solution, SparseRows& positive, const SparseRows& negative,
            const std::function<bool()>& ways_cancel, const Schedule& schedule) {
  const Design& design = *solution.design;
  SparseRows all = positive;
  all.insert(all.end(), negative.begin(), negative.end());
  SignedScores scores{design.in_full(design.whiten(all, schedule)), std::ssize(positive)};
  double longest = std::sqrt(solution.sse / design.observations);
  double shortest = longest;
  for (Index i = 0; i < scores.rows.rows; ++i) {
    const double length = length_of(scores.rows[i], design.rank);
    longest = std::max(longest, length);
    shortest = std::min(shortest, length);
  }
  if (negative.empty() && (shortest > least_length * longest || !ways_cancel())) return false;
  scores = factor_again(scores, longest, schedule);
  const bool is_indefinite = scores.positive < scores.rows.rows;
  if (is_indefinite) make_eigenvectors(scores, design, schedule);
  positive.resize(scores.positive);
  for (Index i = 0; i < scores.positive; ++i) positive[i] = design.unwhiten(scores.rows[i]);
  return is_indefinite;
}

}  // namespace gramfit
