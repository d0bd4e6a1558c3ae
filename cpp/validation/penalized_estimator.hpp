#pragma once

#include <utility>

#include "estimate/estimator.hpp"
#include "validation/path.hpp"

namespace gramfit {

class StoredRows;

// An estimator that has a fit at any penalty. Each response chooses its own, and a solution's
// `parameters` are its effective degrees of freedom.
class PenalizedEstimator : public Estimator {
 public:
  explicit PenalizedEstimator(PenaltyOptions asked) : options(std::move(asked)) {}

  // The result must not outlive this.
  virtual PathFitter fitter() const = 0;

  // What `solve` gives for the sums of these rows, but perhaps with no factorization. Unless
  // `needs_df`, `parameters` may be NaN, where counting them would take longer than the fit.
  virtual std::vector<Solution> solve_stored(const StoredRows& stored,
                                             const std::shared_ptr<const Layout>& layout,
                                             std::span<const Index> responses, bool needs_df,
                                             const Schedule& schedule) const = 0;

  // The same fit, with a factorization whose leverages are those of the columns that it keeps.
  // A group's fit has other level codes than its `sums`, and counts only its own response.
  virtual Solution factored(const Sums& sums, const std::shared_ptr<const Layout>& layout,
                            Index response, const Solution& fit,
                            const Schedule& schedule) const = 0;

  const PenaltyOptions options;
};

}  // namespace gramfit
