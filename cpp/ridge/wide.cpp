#include <cmath>
#include <optional>

#include "ridge/dual.hpp"
#include "ridge/ridge.hpp"
#include "validation/penalty_problem.hpp"
#include "wide/stored_observations.hpp"

namespace gramfit {

// The system of the rows cannot serve a penalty of 0, nor columns whose sizes differ by more than
// about 1e10. The rows are then summed if the limit allows, and else decomposed.
std::vector<Solution> Ridge::solve_stored(const StoredRows& stored,
                                          const std::shared_ptr<const Layout>& layout,
                                          std::span<const Index> responses, bool needs_df,
                                          const Schedule& schedule) const {
  const StoredObservations observations(stored, *layout);
  PenaltyProblem problem(observations, options, fitter(), schedule);
  const Penalties alphas = problem.choose(responses);
  DualRidge dual(stored, *layout, options, schedule);
  const std::shared_ptr<const Design> design =
      design_of(stored, layout, layout->intercept && !options.penalize_intercept);
  std::optional<Sums> sums;
  return solve_at_each(alphas, responses, [&](double alpha, std::span<const Index> chosen) {
    std::vector<Solution> solved;
    if (const auto fits = needs_df ? std::nullopt : dual.iterate(alpha, chosen)) {
      for (std::size_t i = 0; i < chosen.size(); ++i) {
        solved.push_back(solution_of(design, chosen[i], (*fits)[i], alpha, NAN));
      }
    } else if (dual.factor(alpha)) {
      for (const Index each : chosen) {
        solved.push_back(solution_of(design, each, dual.solve(each), alpha, dual.effective_df()));
      }
    } else if (std::ssize(stored.plan().columns) <= limits::dense_columns) {
      if (!sums) sums = stored.sum(schedule, {});
      solved = solve({*sums, none, layout, chosen, alpha}, schedule);
    } else {
      for (const Index each : chosen) {
        solved.push_back(solution_of(design, each, problem.path(), alpha));
      }
    }
    return solved;
  });
}

}  // namespace gramfit
