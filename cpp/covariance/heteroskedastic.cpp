#include "covariance/heteroskedastic.hpp"

#include <algorithm>
#include <cmath>

#include "accumulate/range.hpp"
#include "covariance/group_scores.hpp"
#include "covariance/score_columns.hpp"
#include "solve/cross_products.hpp"
#include "solve/meat_root.hpp"

namespace gramfit {
namespace {

// With no response for `none`.
void keep_response(Arrangement& arrangement, Index response) {
  const Index slopes = arrangement.slope_count();
  TermColumns kept;
  if (response != none) kept = {{arrangement.dense_columns[slopes + response]}, {slopes}, {}, {}};
  arrangement.dense_columns.resize(slopes);
  if (response != none) arrangement.dense_columns.push_back(kept.columns[0]);
  arrangement.blocks.back() = std::move(kept);
}

Solution solve_exactly(const Solution& solution, const Sums& exact, const Schedule& schedule) {
  const auto layout = std::make_shared<Layout>(*solution.design->layout);
  keep_response(layout->plain, solution.response);
  if (layout->absorbing) keep_response(*layout->absorbing, solution.response);
  return solve(exact, none, layout, {}, schedule, false).at(0);
}

void scale(SparseRows& rows, double factor) {
  for (SparseRow& row : rows) {
    for (Entry& entry : row) entry.value = entry.value * DoubleDouble{factor};
  }
}

// Rows whose cross-products are those of the reweighted design: each level's mean, and then the
// root of what lies within the levels.
SparseRows root_of(const Design& design, const Moments& reweighted, const Schedule& schedule) {
  SparseRows rows;
  if (reweighted.totals.rows == 0) return rows;
  refuse_overflow(reweighted);
  Arrangement arrangement = *design.arrangement;
  keep_response(arrangement, none);
  CrossProducts products(reweighted, arrangement, design.origin);
  const DoubleDoubleMatrix means = products.centre(schedule);
  DoubleDoubleMatrix slopes(1, products.size);
  for (Index level = 0; level < design.level_count(); ++level) {
    const DoubleDouble share{std::sqrt(products.level_weights[level].high)};
    if (!(share.high > 0)) continue;
    SparseRow shares{{level, share}};
    products.blocks.restore(shares);
    slopes.set_zero();
    for (const auto& [each, value] : shares) {
      add_scaled(slopes[0], value, means[each], 0, products.size);
      add_scaled(slopes[0], -value, design.means[each], 0, products.size);
    }
    design.blocks.orthogonalize(shares);
    rows.push_back(design.uncentre(std::move(shares), slopes[0]));
  }
  for_each_row_of_root(products.gram, products.norms, schedule, [&](DoubleDoubleRow row) {
    if (SparseRow kept = design.uncentre({}, row); !kept.empty()) rows.push_back(std::move(kept));
  });
  return rows;
}

// 1 − leverage, or 0 if even double-double sums cannot tell it from 0.
// `norms` are what the rounding errors of each slope, once it is centred, are relative to.
double freedom_of(const Design& design, std::span<const double> norms, const SparseRow& row,
                  double precision) {
  SparseRow shares;
  DoubleDoubleMatrix scratch(2, design.slope_count());
  design.centre(row, shares, scratch[0]);
  design.factorization.add_solution(scratch[0], scratch[1]);
  DoubleDouble variance = dot(scratch[0], scratch[1], design.slope_count());
  for (const auto& [level, share] : shares) {
    variance = variance + (share * share / design.level_weights[level]);
  }
  double terms = 0;
  for (Index j = 0; j < design.slope_count(); ++j) {
    terms += std::abs(scratch[1].high[j]) * norms[j];
  }
  // A nested column's entry of (XᵀWX)⁻¹x is at most the product of the two's standard errors.
  for (const auto& [level, share] : shares) {
    if (design.arrangement->is_indicator(level)) continue;
    terms += std::sqrt(variance.high) * design.nested_columns[level].norm *
             design.unit_errors()[design.arrangement->level_columns[level]];
  }
  const double error = rounding_noise * (1 + (std::sqrt(precision) * terms));
  const double freedom = (DoubleDouble{1} - (DoubleDouble{precision} * variance)).high;
  return freedom > 64 * error * error ? freedom : 0;
}

void add_high_leverage(Scores& scores, const Solution& exact, std::span<const HighLeverageRow> rows,
                       bool has_frequencies, int power) {
  const std::vector<DoubleDouble> coefficients = exact.coefficients();
  std::vector<double> norms;
  std::vector<double> nested_norms;
  for (const Design::Column& each : exact.design->columns) norms.push_back(each.norm);
  for (const Design::Column& each : exact.design->nested_columns) nested_norms.push_back(each.norm);
  exact.design->pass_to_slopes(nested_norms, norms);
  for (const HighLeverageRow& row : rows) {
    const double precision = has_frequencies ? 1 : row.weight;
    const double freedom = freedom_of(*exact.design, norms, row.design, precision);
    if (freedom == 0) {
      scores.undetermined.push_back(row.design);
      continue;
    }
    DoubleDouble residual = row.response;
    for (const auto& [column, value] : row.design) {
      if (!std::isnan(coefficients[column].high))
        residual = residual - (coefficients[column] * value);
    }
    const DoubleDouble factor{std::sqrt(row.weight) * std::sqrt(precision) * residual.high /
                              (power == 1 ? std::sqrt(freedom) : freedom)};
    for (Entry& entry : scores.rows.emplace_back(row.design)) entry.value = entry.value * factor;
    scores.is_reduced = false;
  }
}

GroupScores scores_of(ReweightedFit& fit, int power, bool corrected, const Schedule& schedule) {
  const Solutions& solutions = fit.solutions;
  std::vector<HighLeverageRow>& set_aside = fit.set_aside;
  std::ranges::stable_sort(set_aside, {}, &HighLeverageRow::group);
  if (!set_aside.empty() && fit.exact == nullptr) throw DataError("high leverages need exact sums");
  return score_each_group(
      solutions, schedule, [&](Index group, const Solution& solution, const Schedule& inner) {
        const Design& design = *solution.design;
        Scores scores;
        scores.is_reduced = true;
        if (solution.sse == 0 || solution.df_resid() == 0) return scores;
        std::optional<Sums> of_group;
        const Sums& sums = solutions.has_groups()
                               ? of_group.emplace(solutions.aligned(fit.reweighted, group))
                               : fit.reweighted;
        design.layout->check(sums.plan(), sums.levels);
        std::optional<Moments> merged;
        scores.rows = root_of(design, sums.total(none, merged), inner);
        scale(scores.rows, residual_unit(solution));
        const auto own = std::ranges::equal_range(set_aside, group, {}, &HighLeverageRow::group);
        if (!own.empty()) {
          add_high_leverage(scores,
                            solve_exactly(solution, solutions.aligned(*fit.exact, group), inner),
                            own, sums.plan().frequency_weights, power);
        }
        if (corrected) scale(scores.rows, std::sqrt(design.observations / solution.df_resid()));
        if (scores.is_reduced || design.rank > most_rank_reduced_at_once) return scores;
        return reduced(design, scores, inner);
      });
}

}  // namespace

std::vector<GroupScores> heteroskedastic_scores(std::span<ReweightedFit> fits, int power,
                                                bool corrected, const Schedule& schedule) {
  std::vector<GroupScores> result(fits.size());
  const auto is_small = [](const Solutions& solutions) {
    return !solutions.has_groups() && solutions.find(0)->design->rank <= range_length;
  };
  // Threads take a range of small models each, and share the work on a large one.
  const bool are_many = std::ssize(fits) > range_length && is_small(fits.front().solutions);
  const auto score = [&](Index first, Index last) {
    for (Index i = first; i < last; ++i) {
      if (!are_many && schedule.poll) schedule.poll();
      result[i] = scores_of(fits[i], power, corrected, are_many ? Schedule{} : schedule);
    }
  };
  are_many ? run_ranges(std::ssize(fits), schedule, score) : score(0, std::ssize(fits));
  return result;
}

}  // namespace gramfit
