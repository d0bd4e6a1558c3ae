#include "ridge/shrunken_levels.hpp"

#include <algorithm>
#include <cmath>
#include <memory>
#include <optional>

#include "run/ranges.hpp"
#include "solve/normal_equations.hpp"

namespace gramfit {
namespace {

class ShrunkenLevels {
 public:
  ShrunkenLevels(const Design& design, const DoubleDoubleSymmetric& within,
                 std::span<const double> penalty)
      : design_(design),
        penalty_(penalty),
        within_(within),
        equations_(within_, design.slope_count()),
        centre_(1, within.size()),
        gaps_(design.means) {
    for (Index level = 0; level < design.level_count(); ++level) {
      const DoubleDouble weight = design.level_weights[level];
      const DoubleDouble amount{level_penalty(level)};
      shares_.push_back(amount.high == 0 ? DoubleDouble{} : weight / (weight + amount));
      weights_.push_back(amount.high == 0 ? weight : shares_.back() * amount);
      total_ = total_ + weights_.back();
    }
    for (Index level = 0; level < design.level_count(); ++level) {
      add_scaled(centre_[0], weights_[level] / total_, design.means[level], 0, within.size());
    }
    for (Index level = 0; level < design.level_count(); ++level) {
      add_scaled(gaps_[level], {-1}, centre_[0], 0, within.size());
    }
  }

  void add_to(DoubleDoubleSymmetric& gram, const Schedule& schedule) const {
    run_ranges(gram.size(), schedule, [&](Index first, Index last) {
      for (Index level = 0; level < gaps_.rows(); ++level) {
        for (Index j = first; j < last; ++j)
          gram.add_to_row(j, weights_[level] * gaps_[level][j], gaps_[level]);
      }
    });
    for (Index j = 0; j < design_.slope_count(); ++j) gram[j].add(j, {slope_penalty(j)});
    gram.complete();
  }

  // Each level's means are shrunken as its effect is, and its weight is that effect's precision.
  std::shared_ptr<const Design> shrunken_design() const {
    const auto result = std::make_shared<Design>(design_);
    for (Index level = 0; level < gaps_.rows(); ++level) {
      const DoubleDouble rest = DoubleDouble{1} - shares_[level];
      add_scaled(result->means[level], -rest, gaps_[level], 0, within_.size());
      const double own = shares_[level].high / design_.level_weights[level].high;
      result->level_weights[level] = {1 / (own + (rest.high * rest.high / total_.high))};
    }
    return result;
  }

  // Each coefficient counts as 1, less its penalty times its variance.
  double effective_df() const {
    const Factorization& factorization = design_.factorization;
    double df = 1;
    const std::vector<double> variances = factorization.inverse_diagonal();
    for (Index j = 0; j < design_.slope_count(); ++j) {
      if (factorization.keeps(j)) df += 1 - (slope_penalty(j) * variances[j]);
    }
    std::vector<double> whitened(design_.slope_count());
    for (Index level = 0; level < gaps_.rows(); ++level) {
      factorization.whiten(gaps_[level], whitened.data());
      double variance = 1 / total_.high;
      for (const double value : whitened) variance += value * value;
      df += shares_[level].high * (1 - (weights_[level].high * variance));
    }
    return df;
  }

  // The solution has the slopes, but its other figures count the penalty as error.
  void complete(Solution& solution) const {
    const Index count = design_.slope_count();
    const Index position = solution.position();
    DoubleDoubleMatrix work = equations_.start(position);
    double penalty = 0;
    for (Index j = 0; j < count; ++j) {
      work[0].set(j, solution.slopes[0][j]);
      penalty += work[0].high[j] * slope_penalty(j) * work[0].high[j];
    }
    const auto residual = [&](ConstDoubleDoubleRow means) {
      return means[position] - dot(work[0], means, count);
    };
    const DoubleDouble constant = residual(centre_[0]);
    DoubleDouble sse = equations_.squares(work, position);
    for (Index level = 0; level < gaps_.rows(); ++level) {
      const DoubleDouble gap = residual(gaps_[level]);
      const DoubleDouble contrast = shares_[level] * gap;
      const DoubleDouble error = weights_[level] / design_.level_weights[level] * gap;
      solution.effects[level] = constant + contrast;
      sse = sse + (design_.level_weights[level] * error * error);
      penalty += contrast.high * level_penalty(level) * contrast.high;
    }
    solution.sse = std::sqrt(sse.high) > rounding_noise * solution.term_size ? sse.high : 0;
    solution.ssr += penalty;
  }

 private:
  double level_penalty(Index level) const {
    return penalty_[design_.arrangement->level_columns[level]];
  }
  double slope_penalty(Index j) const { return penalty_[design_.arrangement->slope_columns[j]]; }

  const Design& design_;
  std::span<const double> penalty_;
  DoubleDoubleSymmetric within_;
  NormalEquations equations_;
  std::vector<DoubleDouble> shares_;
  std::vector<DoubleDouble> weights_;  // of the levels' means
  DoubleDouble total_;                 // of those
  DoubleDoubleMatrix centre_;          // the mean of the means
  DoubleDoubleMatrix gaps_;            // of each level's means from that
};

}  // namespace

// With many slopes, factoring all the columns in double is quicker than this in double-double.
bool suits_shrunken_levels(const Layout& layout, std::span<const double> penalty) {
  const auto is_usable = [](double amount) { return amount > 0 && amount < 1e250; };
  return layout.intercept && layout.absorbing && penalty[0] == 0 &&
         std::ranges::all_of(penalty.subspan(1), is_usable) &&
         (layout.absorbing->level_count() >= 4 * layout.absorbing->slope_count() ||
          layout.width > limits::design_columns);
}

std::vector<Solution> solve_shrunken_levels(const Sums& sums, Index group,
                                            const std::shared_ptr<const Layout>& layout,
                                            std::span<const double> penalty,
                                            const Schedule& schedule) {
  std::optional<ShrunkenLevels> levels;
  const auto adjust = [&](const Design& design, DoubleDoubleSymmetric& gram,
                          std::span<double> tolerances) {
    levels.emplace(design, gram, penalty).add_to(gram, schedule);
    for (Index j = 0; j < design.slope_count(); ++j)
      tolerances[j] = rounding_noise * design.columns[j].norm;
  };
  std::vector<Solution> solutions = solve(sums, group, layout, {}, schedule, true, adjust);
  const std::shared_ptr<const Design> unshrunken = solutions.front().design;  // `levels` needs it
  const std::shared_ptr<const Design> design = levels.value().shrunken_design();
  const double df = levels.value().effective_df();
  for (Solution& solution : solutions) {
    levels.value().complete(solution);
    solution.design = design;
    solution.parameters = df;
  }
  return solutions;
}

}  // namespace gramfit
