#pragma once

#include "estimate/estimator.hpp"

namespace gramfit {

// Least squares with absorbed effects. Any solve of their sums absorbs them, so all that this adds
// is the working rows, which are the rows less their effects.
class AbsorbedEffects final : public Estimator {
 public:
  std::vector<Solution> solve(const Problem& problem, const Schedule& schedule) const override;
};

// The working rows of a solution whose design has an absorption. Singletons have a weight of 0.
// The columns of terms with factors become dense, and take the spare columns from `first_spare` on.
std::shared_ptr<const WorkingRows> demeaned_rows(const Solution& solution, Index first_spare);

}  // namespace gramfit
