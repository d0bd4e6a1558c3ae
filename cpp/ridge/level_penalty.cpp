#include "ridge/level_penalty.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "algebra/rows.hpp"
#include "ridge/level_spectrum.hpp"
#include "solve/cross_products.hpp"

namespace gramfit {
namespace {

constexpr Index least_columns = 40;
constexpr Index least_wide_columns = 500;

// Nothing if a decomposition of the whole design is quicker. A given penalty needs only the scales.
std::optional<BlockLayout> find_blocks(const Layout& layout, const PenaltyOptions& options,
                                       Index factor_count) {
  const bool is_given = options.choice == PenaltyOptions::Choice::given;
  const bool needs_no_folds = options.choice != PenaltyOptions::Choice::cv;
  if (!layout.intercept || options.penalize_intercept ||
      layout.width < (needs_no_folds ? least_wide_columns : least_columns) ||
      std::ranges::count(options.alphas, 0.0) > 0)
    return std::nullopt;
  const auto width = static_cast<double>(layout.width);
  const double penalties =
      options.alphas.empty() ? 100 : static_cast<double>(options.alphas.size());
  return quickest_blocks(layout.plain, factor_count, penalties,
                         is_given ? INFINITY : width * width * ((5 * width) + 500));
}

}  // namespace

std::optional<RidgePenalty> choose_level_penalty(
    const SummedObservations& observations, const Layout& layout, const PenaltyOptions& options,
    PenaltyProblem& whole, std::span<const Index> responses, const Schedule& schedule) {
  const Plan& plan = observations.plan();
  const std::optional<BlockLayout> blocks = find_blocks(layout, options, plan.factor_count);
  if (!blocks) return std::nullopt;
  layout.check(plan, observations.sums().levels);
  const Moments& total = observations.total();
  const std::vector<double> origin = choose_origin(total, layout.plain, false);
  const double count = total.totals.observations(plan.frequency_weights);
  const Index slopes = layout.plain.slope_count();
  const auto divisors_of = [&](const BlockSums& sums) {
    return options.standardize ? sums.scales : std::vector<double>(slopes, 1);
  };
  const auto cross_validate = [&](Index response, const Penalties& grid) {
    std::vector<double> scores(grid.size());
    const Folds folds(observations, {});
    for (const Index fold : folds.codes()) {
      const auto [part, rest] = observations.split_moments(fold);
      BlockSums training(*blocks, rest, origin, response);
      const std::vector<double> divisors = divisors_of(training);
      const LevelSpectrum fits(*blocks, std::move(training).reduce(divisors, schedule), schedule);
      const LevelRows judged =
          BlockSums(*blocks, part, origin, response).reduce(divisors, schedule);
      add_multiple(scores.data(), 1, fits.sse(judged, grid).data(), std::ssize(grid));
    }
    return scores;
  };

  RidgePenalty result{{}, std::vector<double>(layout.width)};
  for (const Index response : responses) {
    BlockSums sums(*blocks, total, origin, response);
    const std::vector<double> divisors = divisors_of(sums);
    double trace = 0;
    for (Index j = 0; j < slopes; ++j)
      trace += sums.squares[j] / (result.factors[j + 1] = divisors[j] * divisors[j]);
    if (options.choice == PenaltyOptions::Choice::given) {
      result.alphas.assign(responses.size(), options.alpha);
      break;
    }
    const double sst = sums.squares.back();
    std::optional<LevelSpectrum> fits;
    if (layout.width >= least_wide_columns)
      fits.emplace(*blocks, std::move(sums).reduce(divisors, schedule), schedule);
    const Penalties grid = fits && options.alphas.empty() ? fits->default_grid(trace, sst, count)
                                                          : whole.grid(response);
    const std::vector<double> scores = fits && options.choice == PenaltyOptions::Choice::gcv
                                           ? fits->gcv(count, grid)
                                           : cross_validate(response, grid);
    result.alphas.push_back(grid[std::ranges::min_element(scores) - scores.begin()]);
  }
  return result;
}

}  // namespace gramfit
