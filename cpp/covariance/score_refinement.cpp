#include "covariance/score_refinement.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <utility>

#include "algebra/dense.hpp"
#include "algebra/product.hpp"
#include "algebra/rows.hpp"
#include "covariance/group_scores.hpp"
#include "covariance/score_columns.hpp"
#include "solve/meat.hpp"

namespace gramfit {
namespace {

// Rounding is about 1e-16 of the terms that cancel in the residuals. A whitened score keeps 8
// digits if it is at least this share of them.
constexpr double least_share_of_terms = 1e-8;

// The manual allows for no loss of digits in a robust error of this share of the classical one.
constexpr double least_share_of_classical = 1e-3;

// Looks at each whitened slope's robust error given the earlier ones. If the covariance may be
// singular, a coefficient's error can be small though none of those is, so it looks at them too.
bool nearly_cancels(const Solution& solution, const Scores& scores, const Schedule& schedule) {
  if (scores.rows.empty()) return false;
  const double terms =
      std::min(solution.term_size, most_cancellation_in_double * std::sqrt(solution.sse));
  const double enough =
      std::min(least_share_of_terms * terms, least_share_of_classical * std::sqrt(solution.mse()));
  // Under the noise, a variance counts as 0.
  const auto is_small = [&](double error) {
    return error > rounding_noise * terms && error < enough;
  };
  const Design& design = *solution.design;
  WhitenedRows whitened = design.whiten(scores.rows, schedule);
  Matrix columns = transposed(whitened.dense);
  factor_householder(columns);
  Index clear = 0;
  for (Index j = 0; j < std::min(columns.rows, columns.columns); ++j) {
    if (is_small(std::abs(columns[j][j]))) return true;
    clear += std::abs(columns[j][j]) >= enough ? 1 : 0;
  }
  if (clear == design.rank) return false;
  const WhitenedRows units = design.whiten(Design::unit_rows(0, design.layout->width), schedule);
  return std::ranges::any_of(Meat(std::move(whitened), *design.arrangement).ratios(units, schedule),
                             [&](double variance) { return is_small(std::sqrt(variance)); });
}

SparseRow total_of(const Solution& solution, const ScoreRows& rows) {
  ScoreRows total(rows.format, 1);
  total.add_to_rows(rows, std::vector<std::int32_t>(rows.size()));
  total.compact();
  return ScoreColumns(*solution.design, total.format).to_design(total, 0, residual_unit(solution));
}

Scores step_for(const Solution& solution, const ScoreRows& rows, const Schedule& schedule) {
  const Design& design = *solution.design;
  const Matrix total =
      design.in_full(design.whiten(SparseRows{total_of(solution, rows)}, schedule));
  Scores step;
  SparseRow& coefficients = step.rows.emplace_back();
  for (Index first = 0; first < design.layout->width; first += range_length) {
    const Index last = std::min(first + range_length, design.layout->width);
    const Matrix units = design.in_full(design.whiten(Design::unit_rows(first, last), schedule));
    for (Index j = first; j < last; ++j) {
      coefficients.push_back({j, {-dot(units[j - first], total[0], design.rank)}});
    }
  }
  return step;
}

}  // namespace

bool needs_refinement(const Solutions& solutions, const GroupScores& scores,
                      const Schedule& schedule) {
  std::atomic<bool> found = false;
  for_each_fit(solutions, schedule,
               [&](Index group, const Solution& solution, const Schedule& inner) {
                 if (!found && nearly_cancels(solution, *scores.list.at(group), inner))
                   found = true;
               });
  return found;
}

GroupScores refinement_steps(const Solutions& solutions, ClusterSums& sums,
                             const Schedule& schedule) {
  return score_cluster_sums(
      solutions, sums, schedule,
      [](const Solution& solution, ScoreRows& rows, const CodeColumns& /*codes*/,
         const Schedule& inner) { return step_for(solution, rows, inner); });
}

}  // namespace gramfit
