#include "lasso/elastic_net.hpp"

#include "validation/penalty_problem.hpp"
#include "wide/stored_observations.hpp"
#include "wide/stored_solution.hpp"

namespace gramfit {
namespace {

// A ridge penalty that leaves nothing of a column.
constexpr double excluding_penalty = 1e240;

// The intercept has the digits to cancel columns that lie far from 0.
std::vector<DoubleDouble> exact_coefficients(const Path& path, Index response, double alpha) {
  std::vector<DoubleDouble> result;
  for (const double value : path.coefficients(response, {alpha}).values) result.push_back({value});
  if (!path.has_free_intercept) return result;
  result[0] = path.rows.y_mean[response];
  for (Index j = 1; j < std::ssize(result); ++j) {
    result[0] = result[0] - (result[j] * path.rows.x_mean[j - 1]);
  }
  return result;
}

}  // namespace

PathFitter ElasticNet::fitter() const {
  return [this](const ReducedRows& training, const Schedule& schedule) {
    return std::make_unique<ElasticNetPath>(training, options, mix_, schedule);
  };
}

std::vector<Solution> ElasticNet::solve(const Problem& problem, const Schedule& schedule) const {
  const SummedObservations observations(problem.sums, *problem.layout, problem.group);
  PenaltyProblem study(observations, options.keeping(problem.alpha), fitter(), schedule);
  const Penalties alphas = study.choose(problem.responses);
  std::vector<Solution> result;
  result.reserve(alphas.size());
  for (std::size_t i = 0; i < alphas.size(); ++i) {
    const Index response = problem.responses[i];
    const double df = study.path().df(response, {alphas[i]})[0];
    Solution& solution =
        result.emplace_back(solution_at(problem.sums, problem.group, problem.layout, response,
                                        exact_coefficients(study.path(), response, alphas[i])));
    solution.alpha = alphas[i];
    solution.parameters = df;
  }
  return result;
}

std::vector<Solution> ElasticNet::solve_stored(const StoredRows& stored,
                                               const std::shared_ptr<const Layout>& layout,
                                               std::span<const Index> responses, bool /*needs_df*/,
                                               const Schedule& schedule) const {
  const StoredObservations observations(stored, *layout);
  PenaltyProblem study(observations, options, fitter(), schedule);
  const Penalties alphas = study.choose(responses);
  const auto design = design_of(stored, layout, study.path().has_free_intercept);
  std::vector<Solution> result;
  result.reserve(alphas.size());
  for (std::size_t i = 0; i < alphas.size(); ++i) {
    result.push_back(solution_of(design, responses[i], study.path(), alphas[i]));
  }
  return result;
}

Solution ElasticNet::factored(const Sums& sums, const std::shared_ptr<const Layout>& layout,
                              Index response, const Solution& fit, const Schedule& schedule) const {
  const ReducedRows rows = SummedObservations(sums, *layout).reduce(schedule);
  const double l2 = fit.alpha * mix_.scale(rows) * (1 - mix_.l1_ratio);
  const std::vector<double> scales = penalized_scales(rows, options);
  const std::vector<DoubleDouble> coefficients = fit.coefficients();
  std::vector<double> penalty(layout->width);
  for (Index first = layout->width - std::ssize(scales), j = first; j < layout->width; ++j) {
    const double scale = scales[j - first];
    penalty[j] = coefficients[j].high == 0 ? excluding_penalty : l2 * scale * scale;
  }
  Solution result = gramfit::solve(sums, none, layout, penalty, schedule).at(response);
  result.adopt(coefficients);
  result.sse = fit.sse;
  result.ssr = fit.ssr;
  result.alpha = fit.alpha;
  result.parameters = fit.parameters;
  result.has_errors = false;
  return result;
}

}  // namespace gramfit
