#include "solve/sandwich.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "algebra/householder.hpp"
#include "design/memory_limit.hpp"
#include "solve/meat_root.hpp"

namespace gramfit {
namespace {

// A contrast is undetermined if such a row has more than this share of its classical variance.
constexpr double least_undetermined_share = 1e-20;

void check(const SparseRows& rows, Index width) {
  std::vector<const SparseRow*> last_seen_in(width);
  for (const SparseRow& row : rows) {
    for (const auto& [column, value] : row) {
      if (column < 0 || column >= width || !std::isfinite(value.high + value.low) ||
          std::exchange(last_seen_in[column], &row) == &row) {
        throw DataError("the robust covariance does not suit the model");
      }
    }
  }
}

// Adds the outer product of a whitened row, with the other levels first and then the dense part.
void add_outer_product(DoubleDoubleSymmetric& gram, const WhitenedRows& rows, Index row,
                       DoubleDoubleRow scratch) {
  const Index corner = gram.size() - rows.dense.columns;
  std::copy_n(rows.dense[row], rows.dense.columns, scratch.high + corner);
  for (Index j = corner; j < gram.size(); ++j) {
    if (scratch.high[j] != 0) add_scaled(gram[j], scratch[j], scratch, j, gram.size());
  }
  for (const auto& [level, value] : rows.levels[row]) {
    add_scaled(gram[level - 1], value, scratch, corner, gram.size());
    for (const auto& [other, its] : rows.levels[row]) {
      if (other >= level) gram[level - 1].add(other - 1, exact_product(value.high, its.high));
    }
  }
}

// Whitened rows are well conditioned, so squaring them in double-double loses nothing.
SparseRows reduce(const Design& design, std::span<const SparseRow> rows, const Schedule& schedule) {
  const Index count = std::ssize(rows);
  constexpr Index block_rows = 4096;
  refuse_excess_memory(2 * design.rank * design.rank,
                       {{design.rank, "coefficients with robust errors"}});
  DoubleDoubleSymmetric gram(design.rank);
  DoubleDoubleMatrix scratch(1, design.rank);
  for (Index first = 0; first < count; first += block_rows) {
    if (first > 0 && schedule.poll) schedule.poll();
    const std::span block = rows.subspan(first, std::min(block_rows, count - first));
    const WhitenedRows whitened = design.whiten(block, schedule);
    for (Index i = 0; i < std::ssize(block); ++i) add_outer_product(gram, whitened, i, scratch[0]);
  }
  SparseRows result;
  std::vector<double> whitened(design.rank);
  for_each_row_of_root(gram, {}, schedule, [&](DoubleDoubleRow row) {
    std::copy_n(row.high, design.rank, whitened.begin());
    if (const Index levels = design.level_count(); levels > 0) {
      std::rotate(whitened.begin(), whitened.begin() + levels - 1, whitened.begin() + levels);
    }
    result.push_back(design.unwhiten(whitened.data()));
  });
  return result;
}

// Fewer clusters than coefficients need no matrix of the coefficients' size. With pivots, the
// triangle follows from UᵀU alone, so it tells no more of any one cluster.
SparseRows reduce_few(const Design& design, std::span<const SparseRow> rows,
                      const Schedule& schedule) {
  constexpr double rounding = 0x1p-50;
  Matrix upper = design.in_full(design.whiten(rows, schedule));
  Matrix no_sides(upper.rows, 0);
  const std::vector<Index> places = triangularize_with_pivots(upper, no_sides, rounding, schedule);
  SparseRows result;
  std::vector<double> whitened(design.rank);
  for (Index i = 0; i < upper.rows; ++i) {
    for (Index j = 0; j < design.rank; ++j) whitened[places[j]] = upper[i][j];
    result.push_back(design.unwhiten(whitened.data()));
  }
  return result;
}

}  // namespace

Scores reduced(const Design& design, const Scores& scores, const Schedule& schedule) {
  if (scores.is_reduced) return scores;
  const bool are_few = scores.clusters > 0 && std::ssize(scores.rows) < design.rank;
  return {(are_few ? reduce_few : reduce)(design, scores.rows, schedule), scores.undetermined,
          scores.clusters, true, scores.is_repaired};
}

Sandwich::Sandwich(const Solution& solution, std::shared_ptr<const Scores> scores)
    : design_(solution.design),
      scores_(std::move(scores)),
      residual_norm_(std::sqrt(solution.sse)),
      residual_noise_(2 * rounding_noise *
                      std::min(solution.term_size, most_cancellation_in_double * residual_norm_)) {
  design_->require_factored();
  check(scores_->rows, design_->layout->width);
  check(scores_->undetermined, design_->layout->width);
}

Sandwich::Parts Sandwich::make_parts(const Schedule& schedule) const {
  Meat meat(design_->whiten(scores_->rows, schedule), *design_->arrangement);
  // A row of leverage 1 has unit length once it is weighted.
  WhitenedRows unknown = design_->whiten(scores_->undetermined, schedule);
  for (Index i = 0; i < unknown.dense.rows; ++i) make_unit_length(unknown, i);
  // Collinearity magnifies only the rounding of summed scores. Any that are far larger than the
  // residuals belong to rows of high leverage, which were kept whole.
  const double largest = meat.largest_column_norm();
  const double summed = std::min(largest, 1e3 * residual_norm_);
  double inflation = 1;
  for (const double each : design_->inflation(schedule)) inflation = std::fmax(inflation, each);
  const double noise = residual_noise_ +
                       (rounding_noise / 16 * std::max(std::sqrt(inflation) * summed, 4 * largest));
  return {std::move(meat), Meat(std::move(unknown), *design_->arrangement), noise};
}

std::vector<double> Sandwich::variances(const WhitenedRows& rows, const Schedule& schedule) const {
  const auto& [meat, undetermined, noise] = parts(schedule);
  std::vector<double> result = meat.ratios(rows, schedule);
  const std::vector<double> shares = undetermined.ratios(rows, schedule);
  for (std::size_t i = 0; i < result.size(); ++i) {
    if (std::sqrt(result[i]) <= noise) result[i] = 0;
    if (shares[i] > least_undetermined_share) result[i] = NAN;
  }
  return result;
}

const ExplicitSandwich* Sandwich::for_sparse_rows(const Schedule& schedule) const {
  if (!scores_->undetermined.empty() || !design_->suits_sparse_rows()) return nullptr;
  return &explicit_.get([&] { return ExplicitSandwich(*design_, meat(schedule), schedule); });
}

Matrix Sandwich::root(const Matrix& whitened, const Schedule& schedule) const {
  const auto squares = [](const Matrix& matrix, Index row) {
    return std::inner_product(matrix[row], matrix[row + 1], matrix[row], 0.0);
  };
  const Matrix shares = parts(schedule).undetermined.root(whitened);
  const Matrix known = parts(schedule).meat.root(whitened);
  // Without scores there must still be a column to hold the NaN.
  Matrix result(known.rows, std::max<Index>(known.columns, 1));
  for (Index i = 0; i < result.rows; ++i) {
    std::copy(known[i], known[i + 1], result[i]);
    if (squares(shares, i) > least_undetermined_share * squares(whitened, i)) {
      std::fill(result[i], result[i + 1], NAN);
    }
  }
  return result;
}

}  // namespace gramfit
