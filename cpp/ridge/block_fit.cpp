#include "ridge/block_fit.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "ridge/level_spectrum.hpp"
#include "solve/cross_products.hpp"

namespace gramfit {

std::optional<std::vector<Solution>> solve_by_blocks(const Problem& problem,
                                                     std::span<const double> penalty,
                                                     const Schedule& schedule) {
  constexpr double penalties_in_cost = 32;  // that take as long as the work in double-double
  const Layout& layout = *problem.layout;
  const auto width = static_cast<double>(layout.width);
  const double budget =
      width * width * ((width / 3 / static_cast<double>(problem.responses.size())) - 100);
  if (budget <= 0 || layout.width > limits::design_columns) return std::nullopt;
  const std::optional<BlockLayout> blocks =
      quickest_blocks(layout.plain, problem.sums.plan().factor_count, penalties_in_cost, budget);
  if (!blocks) return std::nullopt;
  layout.check(problem.sums.plan(), problem.sums.levels);
  std::optional<Moments> merged;
  const Moments& moments = problem.sums.total(problem.group, merged);
  if (moments.totals.rows == 0) return std::nullopt;
  const std::vector<double> origin = choose_origin(moments, layout.plain, false);
  const std::span<const double> of_slopes = penalty.subspan(1);
  std::vector<double> roots(of_slopes.size());
  std::ranges::transform(of_slopes, roots.begin(), [](double value) { return std::sqrt(value); });
  std::vector<Solution> solutions;
  double df = 0;
  for (const Index response : problem.responses) {
    BlockSums sums(*blocks, moments, origin, response);
    if (solutions.empty())
      df = LevelSpectrum(*blocks, BlockSums(sums).reduce(roots, schedule), schedule).df(1);
    std::vector<DoubleDouble> coefficients = std::move(sums).solve(of_slopes, schedule);
    if (coefficients.empty()) return std::nullopt;
    DoubleDouble& intercept = coefficients[0];
    intercept = intercept + DoubleDouble{origin[layout.plain.slope_count() + response]};
    for (Index j = 1; j < layout.width; ++j)
      intercept = intercept - (coefficients[j] * DoubleDouble{origin[j - 1]});
    solutions.push_back(
        solution_at(problem.sums, problem.group, problem.layout, response, coefficients));
    solutions.back().parameters = df;
  }
  return solutions;
}

}  // namespace gramfit
