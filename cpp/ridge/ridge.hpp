// Ridge regression, at a given penalty or at one that the data choose.
#pragma once

#include "validation/penalized_estimator.hpp"

namespace gramfit {

// The degrees of freedom are the trace of the hat matrix.
class Ridge final : public PenalizedEstimator {
 public:
  using PenalizedEstimator::PenalizedEstimator;

  PathFitter fitter() const override;
  std::vector<Solution> solve(const Problem& problem, const Schedule& schedule) const override;
  std::vector<Solution> solve_stored(const StoredRows& stored,
                                     const std::shared_ptr<const Layout>& layout,
                                     std::span<const Index> responses, bool needs_df,
                                     const Schedule& schedule) const override;
  Solution factored(const Sums& sums, const std::shared_ptr<const Layout>& layout, Index response,
                    const Solution& fit, const Schedule& schedule) const override;

 private:
  std::vector<Solution> solve(const Problem& problem, bool needs_factorization,
                              const Schedule& schedule) const;

  // Solves together the responses that have the same penalty.
  using SolveAt = std::function<std::vector<Solution>(double, std::span<const Index>)>;
  static std::vector<Solution> solve_at_each(const Penalties& alphas,
                                             std::span<const Index> responses,
                                             const SolveAt& solve_at);
};

}  // namespace gramfit
