#include "ridge/shrunken_levels.hpp"

#include <algorithm>
#include <cmath>
#include <memory>

#include "run/ranges.hpp"

namespace gramfit {

ShrunkenLevels::ShrunkenLevels(const LevelSums& sums, std::span<const double> penalty)
    : sums_(sums),
      penalty_(penalty),
      shares_(sums.weights.size()),
      weights_(sums.weights),
      centre_(1, sums.within.size()),
      gaps_(sums.means) {
  const Index size = sums.within.size();
  for (Index level = 0; level < gaps_.rows(); ++level) {
    if (const Index column = sums.arrangement.level_columns[level]; column != 0) {
      const DoubleDouble amount{penalty[column]};
      shares_[level] = weights_[level] / (weights_[level] + amount);
      weights_[level] = shares_[level] * amount;
    }
    total_ = total_ + weights_[level];
  }
  const DoubleDouble unit = DoubleDouble{1} / total_;
  for (Index level = 0; level < gaps_.rows(); ++level)
    add_scaled(centre_[0], weights_[level] * unit, gaps_[level], 0, size);
  for (Index level = 0; level < gaps_.rows(); ++level)
    add_scaled(gaps_[level], {-1}, centre_[0], 0, size);
}

void ShrunkenLevels::add_to(DoubleDoubleSymmetric& gram, const Schedule& schedule) const {
  run_ranges(gram.size(), schedule, [&](Index first, Index last) {
    for (Index level = 0; level < gaps_.rows(); ++level) {
      for (Index j = first; j < last; ++j)
        gram.add_to_row(j, weights_[level] * gaps_[level][j], gaps_[level]);
    }
  });
  const std::vector<Index>& columns = sums_.arrangement.slope_columns;
  for (Index j = 0; j < std::ssize(columns); ++j) gram[j].add(j, {penalty_[columns[j]]});
  gram.complete();
}

// Each coefficient counts as 1, less its penalty times its variance.
double ShrunkenLevels::effective_df(const Factorization& factorization) const {
  double df = 1;
  const std::vector<double> variances = factorization.inverse_diagonal();
  for (Index j = 0; j < factorization.size(); ++j) {
    if (!factorization.keeps(j)) continue;
    df += 1 - (penalty_[sums_.arrangement.slope_columns[j]] * variances[j]);
  }
  std::vector<double> whitened(factorization.size());
  for (Index level = 0; level < gaps_.rows(); ++level) {
    factorization.whiten(gaps_[level], whitened.data());
    double variance = 1 / total_.high;
    for (const double value : whitened) variance += value * value;
    df += shares_[level].high * (1 - (weights_[level].high * variance));
  }
  return df;
}

std::vector<DoubleDouble> ShrunkenLevels::effects(ConstDoubleDoubleRow slopes,
                                                  Index position) const {
  const auto residual = [&](ConstDoubleDoubleRow means) {
    return means[position] - dot(slopes, means, sums_.arrangement.slope_count());
  };
  std::vector result(shares_.size(), residual(centre_[0]));
  for (Index level = 0; level < gaps_.rows(); ++level)
    result[level] = result[level] + (shares_[level] * residual(gaps_[level]));
  return result;
}

void ShrunkenLevels::shrink(Design& design) const {
  for (Index level = 0; level < gaps_.rows(); ++level) {
    const DoubleDouble rest = DoubleDouble{1} - shares_[level];
    add_scaled(design.means[level], -rest, gaps_[level], 0, sums_.within.size());
    const double own = shares_[level].high / sums_.weights[level].high;
    design.level_weights[level] = {1 / (own + (rest.high * rest.high / total_.high))};
  }
}

bool has_mostly_levels(const Layout& layout) {
  return layout.intercept && layout.absorbing &&
         (layout.absorbing->level_count() >= 4 * layout.absorbing->slope_count() ||
          layout.width > limits::design_columns);
}

// Least squares on the adjusted system finds the slopes, but counts the penalty as error.
std::vector<Solution> solve_shrunken_levels(const Sums& sums, Index group,
                                            const std::shared_ptr<const Layout>& layout,
                                            std::span<const double> penalty,
                                            const Schedule& schedule) {
  std::unique_ptr<LevelSums> level_sums;
  const auto adjust = [&](const Design& design, DoubleDoubleSymmetric& gram,
                          std::span<double> tolerances) {
    level_sums = std::make_unique<LevelSums>(design, gram);
    ShrunkenLevels(*level_sums, penalty).add_to(gram, schedule);
    std::ranges::copy(level_sums->tolerances, tolerances.begin());
  };
  std::vector<Solution> solutions = solve(sums, group, layout, {}, schedule, true, adjust);
  const ShrunkenLevels levels(*level_sums, penalty);
  const auto design = std::make_shared<Design>(*solutions.front().design);
  levels.shrink(*design);
  const double df = levels.effective_df(design->factorization);
  for (Solution& solution : solutions) {
    solution.design = design;
    solution.parameters = df;
    solution.effects = levels.effects(solution.slopes[0], solution.position());
    const double sse =
        level_sums->sse(solution.slopes[0], solution.effects, solution.position()).high;
    solution.sse = std::sqrt(sse) > rounding_noise * solution.term_size ? sse : 0;
    const std::vector<DoubleDouble> coefficients = solution.coefficients();
    for (Index j = 1; j < layout->width; ++j) {
      const double value = coefficients[j].high;
      if (!std::isnan(value)) solution.ssr += value * penalty[j] * value;
    }
  }
  return solutions;
}

}  // namespace gramfit
