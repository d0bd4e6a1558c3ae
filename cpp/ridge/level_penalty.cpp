#include "ridge/level_penalty.hpp"

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include "ridge/shrunken_levels.hpp"
#include "ridge/spectrum.hpp"
#include "run/each.hpp"
#include "solve/cross_products.hpp"
#include "validation/cross_validation.hpp"

namespace gramfit {
namespace {

// Some rows, and what the penalty applies to in a fit of them.
struct Training {
  Training(const Sums& rows, const Arrangement& arrangement, const std::vector<double>& origin,
           bool standardize, const Schedule& schedule)
      : sums([&] {
          std::optional<Moments> merged;
          return LevelSums(rows.total(none, merged), arrangement, origin, schedule);
        }()),
        spreads(sums.spreads(origin)) {
    for (const auto& each : spreads) factors.push_back(standardize ? each.scale * each.scale : 1);
    factors[0] = 0;
  }

  LevelSums sums;
  std::vector<LevelSums::Spread> spreads;
  std::vector<double> factors;
};

struct Fit {
  double sse;  // of the judged rows
  double df;   // 0 unless those are the fitted rows
};

Fit fit_at(double alpha, const Training& training, const LevelSums& judged, Index position) {
  std::vector<double> penalty = training.factors;
  for (double& value : penalty) value *= alpha;
  const ShrunkenLevels levels(training.sums, penalty);
  DoubleDoubleSymmetric gram = training.sums.within;
  levels.add_to(gram, {});
  const Factorization factorization(gram, training.sums.tolerances, {});
  const NormalEquations equations(gram, factorization.size());
  DoubleDoubleMatrix work = equations.start(position);
  equations.solve(factorization, work, position);
  return {judged.sse(work[0], levels.effects(work[0], position), position).high,
          &judged == &training.sums ? levels.effective_df(factorization) : 0};
}

// The trace bounds the largest eigenvalue, and that of the inverse the smallest.
Penalties default_grid(const Training& all, Index position, double observations) {
  const LevelSums& sums = all.sums;
  const Arrangement& arrangement = sums.arrangement;
  const Factorization factorization(sums.within, sums.tolerances, {});
  const std::vector<double> variances = factorization.inverse_diagonal();
  double trace = 0;
  for (Index j = 1; j < std::ssize(all.factors); ++j)
    trace += all.spreads[j].squares / all.factors[j];
  double inverse_trace = 0;
  double df_resid = observations;
  for (Index j = 0; j < factorization.size(); ++j) {
    if (!factorization.keeps(j)) continue;
    inverse_trace += variances[j] * all.factors[arrangement.slope_columns[j]];
    --df_resid;
  }
  const double baseline = sums.weights[arrangement.baseline].high;
  for (Index level = 0; level < arrangement.level_count(); ++level) {
    const double weight = sums.weights[level].high;
    if (weight == 0) continue;
    const double variance = (1 / weight) + (baseline > 0 ? 1 / baseline : 0);
    inverse_trace += variance * all.factors[arrangement.level_columns[level]];
    --df_resid;
  }
  const NormalEquations equations(sums.within, factorization.size());
  DoubleDoubleMatrix work = equations.start(position);
  const double sse = std::max(equations.solve(factorization, work, position).high, 0.0);
  const double signal = fit_at(1e3 * trace, all, sums, position).sse - sse;
  return ridge_grid(1 / inverse_trace, trace, signal,
                    df_resid > 0 ? std::optional(sse / df_resid) : std::nullopt);
}

}  // namespace

bool suits_level_penalty(const Layout& layout, const PenaltyOptions& options) {
  constexpr Index least_columns = 500;
  constexpr Index least_levels_for_each_other_column = 16;
  if (!layout.absorbing || !has_mostly_levels(layout) || layout.width < least_columns ||
      options.penalize_intercept)
    return false;
  const Arrangement& arrangement = *layout.absorbing;
  return options.choice == PenaltyOptions::Choice::given ||
         (arrangement.level_count() >= least_levels_for_each_other_column * arrangement.size() &&
          std::ranges::all_of(options.alphas, [](double alpha) { return alpha > 0; }));
}

RidgePenalty choose_level_penalty(const SummedObservations& observations, const Layout& layout,
                                  const PenaltyOptions& options, std::span<const Index> responses,
                                  const Schedule& schedule) {
  const Sums& sums = observations.sums();
  const Arrangement& arrangement = layout.absorbing ? *layout.absorbing : layout.plain;
  layout.check(sums.plan(), sums.levels);
  std::optional<Moments> merged;
  const std::vector<double> origin = choose_origin(sums.total(none, merged), arrangement, false);
  const Training all(sums, arrangement, origin, options.standardize, schedule);
  RidgePenalty result{Penalties(responses.size(), options.alpha), all.factors};
  if (options.choice == PenaltyOptions::Choice::given) return result;

  const double count = sums.totals().observations(sums.plan().frequency_weights);
  std::vector<Penalties> grids;
  std::vector<std::vector<double>> scores;
  for (const Index response : responses) {
    const Index position = arrangement.slope_count() + response;
    grids.push_back(options.alphas.empty() ? default_grid(all, position, count) : options.alphas);
    scores.emplace_back(grids.back().size());
  }
  const auto add_scores = [&](const Training& training, const LevelSums& judged) {
    for (std::size_t i = 0; i < responses.size(); ++i) {
      run_each(std::ssize(grids[i]), schedule, [&](Index k) {
        const Index position = arrangement.slope_count() + responses[i];
        const auto [sse, df] = fit_at(grids[i][k], training, judged, position);
        scores[i][k] += df < count ? sse / ((count - df) * (count - df)) : INFINITY;
      });
    }
  };
  if (options.choice == PenaltyOptions::Choice::gcv) {
    add_scores(all, all.sums);
  } else {
    const Folds folds(observations, {});
    for (const Index fold : folds.codes()) {
      const auto [held_out, rest] = sums.split_fold(fold);
      add_scores({rest, arrangement, origin, options.standardize, schedule},
                 {held_out.total(none, merged), arrangement, origin, schedule});
    }
  }
  for (std::size_t i = 0; i < responses.size(); ++i)
    result.alphas[i] = grids[i][std::ranges::min_element(scores[i]) - scores[i].begin()];
  return result;
}

}  // namespace gramfit
