// What the bindings of penalised estimators share.
#pragma once

#include <memory>
#include <numeric>
#include <variant>
#include <vector>

#include "bindings/bindings.hpp"
#include "validation/penalized_estimator.hpp"
#include "validation/penalty_problem.hpp"
#include "wide/stored_observations.hpp"

namespace gramfit {

using Responses = std::vector<Index>;

inline Schedule schedule_of(const Sums& sums) { return {sums.threads, check_signals, {}}; }

using SumsOrRows = std::variant<const Sums*, const StoredRows*>;

// A problem, with what it refers to.
struct Study {
  Study(SumsOrRows held, const Layout& layout, const PenalizedEstimator& estimator)
      : schedule(schedule_of(std::holds_alternative<const Sums*>(held)
                                 ? *std::get<const Sums*>(held)
                                 : std::get<const StoredRows*>(held)->counts)),
        observations(observe(held, layout)),
        problem(*observations, estimator.options, estimator.fitter(), schedule) {}

  static std::unique_ptr<Observations> observe(SumsOrRows held, const Layout& layout) {
    if (const auto* sums = std::get_if<const Sums*>(&held)) {
      return std::make_unique<SummedObservations>(**sums, layout);
    }
    return std::make_unique<StoredObservations>(*std::get<const StoredRows*>(held), layout);
  }

  Schedule schedule;
  std::unique_ptr<Observations> observations;
  PenaltyProblem problem;
};

inline Responses all_responses(const Layout& layout) {
  Responses responses(layout.plain.size() - layout.plain.slope_count());
  std::iota(responses.begin(), responses.end(), 0);
  return responses;
}

inline void require_responses(const Layout& layout, const Responses& responses) {
  const Index count = std::ssize(all_responses(layout));
  for (const Index response : responses) {
    if (response < 0 || response >= count) throw py::index_error("there is no such response");
  }
}

// These add to the submodule of `bind_penalized`.
void bind_penalty_paths(py::module_& penalized);
void bind_bias_variance(py::module_& penalized);

}  // namespace gramfit
