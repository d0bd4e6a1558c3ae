#include "ridge/ridge.hpp"

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

#include "ridge/level_penalty.hpp"
#include "ridge/shrunken_levels.hpp"
#include "ridge/spectrum.hpp"
#include "validation/penalty_problem.hpp"

namespace gramfit {
namespace {

RidgePenalty choose_penalty(const Sums& sums, Index group, const Layout& layout,
                            const PenaltyOptions& options, const PathFitter& fitter,
                            std::span<const Index> responses, const Schedule& schedule) {
  RidgePenalty result{std::vector(responses.size(), options.alpha), std::vector(layout.width, 1.0)};
  if (layout.intercept && !options.penalize_intercept) result.factors[0] = 0;
  const bool is_given = options.choice == PenaltyOptions::Choice::given;
  if (is_given && !options.standardize) return result;
  const SummedObservations observations(sums, layout, group);
  PenaltyProblem problem(observations, options, fitter, schedule);
  if (auto found =
          choose_level_penalty(observations, layout, options, problem, responses, schedule))
    return std::move(*found);
  if (options.standardize) {
    std::ranges::transform(problem.rows().scales(),
                           result.factors.begin() + (layout.intercept ? 1 : 0),
                           [](double scale) { return scale * scale; });
  }
  result.alphas = problem.choose(responses);
  return result;
}

// The trace of the hat matrix is the rank less that of P (XᵀWX + P)⁻¹, for a penalty P.
double effective_df(const Design& design, const std::vector<double>& diagonal) {
  const std::vector<double> errors = design.unit_errors();
  double lost = 0;
  for (std::size_t j = 0; j < errors.size(); ++j) {
    const double root = std::sqrt(diagonal[j]) * errors[j];
    if (!std::isnan(root)) lost += root * root;
  }
  return static_cast<double>(design.rank) - lost;
}

// Every response's solution, with the trace of the hat matrix as `parameters`.
std::vector<Solution> solve_with(const std::vector<double>& diagonal, const Problem& problem,
                                 const Schedule& schedule) {
  const auto is_usable = [](double amount) { return amount > 0 && amount < 1e250; };
  if (has_mostly_levels(*problem.layout) && diagonal[0] == 0 &&
      std::all_of(diagonal.begin() + 1, diagonal.end(), is_usable))
    return solve_shrunken_levels(problem.sums, problem.group, problem.layout, diagonal, schedule);
  std::vector<Solution> solutions =
      solve(problem.sums, problem.group, problem.layout, diagonal, schedule);
  const double df = effective_df(*solutions.front().design, diagonal);
  for (Solution& solution : solutions) solution.parameters = df;
  return solutions;
}

}  // namespace

PathFitter Ridge::fitter() const {
  return [this](const ReducedRows& training, const Schedule& schedule) {
    return std::make_unique<Spectrum>(training, options, schedule);
  };
}

std::vector<Solution> Ridge::solve(const Problem& problem, const Schedule& schedule) const {
  const auto& [sums, group, layout, responses, chosen, adjust] = problem;
  const RidgePenalty penalty =
      choose_penalty(sums, group, *layout, options.keeping(chosen), fitter(), responses, schedule);
  std::vector<Solution> result(responses.size());
  for (const double alpha : std::set(penalty.alphas.begin(), penalty.alphas.end())) {
    std::vector<double> diagonal = penalty.factors;
    for (double& value : diagonal) value *= alpha;
    const std::vector<Solution> solutions = solve_with(diagonal, problem, schedule);
    for (std::size_t i = 0; i < responses.size(); ++i) {
      if (penalty.alphas[i] != alpha) continue;
      result[i] = solutions.at(responses[i]);
      result[i].alpha = alpha;
      result[i].has_errors = false;
    }
  }
  return result;
}

}  // namespace gramfit
