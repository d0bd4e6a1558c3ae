// Two-stage least squares. Projecting the endogenous columns D and the response y on the
// instruments takes the first stage's residual cross-products from their own, and changes no
// others. So the second stage is least squares on the same sums, less those.
#pragma once

#include "estimate/solutions.hpp"
#include "instruments/instrument_tests.hpp"

namespace gramfit {

class TwoStage final : public Estimator {
 public:
  // `least_squares` solves each stage, perhaps with absorbed effects.
  explicit TwoStage(std::shared_ptr<const Estimator> least_squares)
      : least_squares_(std::move(least_squares)) {}

  // Throws DataError if the instruments are too few.
  std::vector<Solution> solve(const Problem& problem, const Schedule& schedule) const override;

 private:
  std::shared_ptr<const Estimator> least_squares_;
};

// Throws DataError unless the solution is one of two stages.
const InstrumentTests& instrument_tests(const Solution& solution);

// Each group's least first-stage or conditional F. NaN if it has none, or no model.
std::vector<double> weakest_first_stages(const Solutions& groups, const Schedule& schedule);

}  // namespace gramfit
