#include "ridge/ridge.hpp"

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

#include "ridge/block_fit.hpp"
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

// The solutions of the problem's responses, with the trace of the hat matrix as `parameters`.
std::vector<Solution> solve_with(const std::vector<double>& diagonal, const Problem& problem,
                                 bool needs_factorization, const Schedule& schedule) {
  const auto is_usable = [](double amount) { return amount > 0 && amount < 1e250; };
  const bool may_go_by_levels = problem.layout->intercept && diagonal[0] == 0 &&
                                std::all_of(diagonal.begin() + 1, diagonal.end(), is_usable);
  std::vector<Solution> all;
  if (may_go_by_levels && has_mostly_levels(*problem.layout)) {
    all = solve_shrunken_levels(problem.sums, problem.group, problem.layout, diagonal, schedule);
  } else {
    if (may_go_by_levels && !needs_factorization) {
      if (auto found = solve_by_blocks(problem, diagonal, schedule)) return std::move(*found);
    }
    all = solve(problem.sums, problem.group, problem.layout, diagonal, schedule);
    const double df = effective_df(*all.front().design, diagonal);
    for (Solution& solution : all) solution.parameters = df;
  }
  std::vector<Solution> wanted;
  wanted.reserve(problem.responses.size());
  for (const Index response : problem.responses) wanted.push_back(all.at(response));
  return wanted;
}

}  // namespace

PathFitter Ridge::fitter() const {
  return [this](const ReducedRows& training, const Schedule& schedule) {
    return std::make_unique<Spectrum>(training, options, schedule);
  };
}

std::vector<Solution> Ridge::solve(const Problem& problem, const Schedule& schedule) const {
  return solve(problem, false, schedule);
}

std::vector<Solution> Ridge::solve(const Problem& problem, bool needs_factorization,
                                   const Schedule& schedule) const {
  const RidgePenalty penalty =
      choose_penalty(problem.sums, problem.group, *problem.layout, options.keeping(problem.alpha),
                     fitter(), problem.responses, schedule);
  return solve_at_each(
      penalty.alphas, problem.responses, [&](double alpha, std::span<const Index> chosen) {
        std::vector<double> diagonal = penalty.factors;
        for (double& value : diagonal) value *= alpha;
        return solve_with(diagonal, {problem.sums, problem.group, problem.layout, chosen, alpha},
                          needs_factorization, schedule);
      });
}

std::vector<Solution> Ridge::solve_at_each(const Penalties& alphas,
                                           std::span<const Index> responses,
                                           const SolveAt& solve_at) {
  std::vector<Solution> result(responses.size());
  for (const double alpha : std::set(alphas.begin(), alphas.end())) {
    std::vector<Index> chosen;
    for (std::size_t i = 0; i < responses.size(); ++i) {
      if (alphas[i] == alpha) chosen.push_back(responses[i]);
    }
    std::vector<Solution> solved = solve_at(alpha, chosen);
    for (std::size_t i = 0, next = 0; i < responses.size(); ++i) {
      if (alphas[i] != alpha) continue;
      result[i] = std::move(solved[next++]);
      result[i].alpha = alpha;
      result[i].has_errors = false;
    }
  }
  return result;
}

Solution Ridge::factored(const Sums& sums, const std::shared_ptr<const Layout>& layout,
                         Index response, const Solution& fit, const Schedule& schedule) const {
  if (fit.design->is_factored()) return fit;
  Solution result = solve({sums, none, layout, {&response, 1}, fit.alpha}, true, schedule).front();
  result.adopt(fit.coefficients());
  return result;
}

}  // namespace gramfit
