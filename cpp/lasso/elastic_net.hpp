// The lasso, the elastic net, and least squares or ridge with slopes of 0 or more.
#pragma once

#include <utility>

#include "lasso/elastic_net_path.hpp"
#include "validation/penalized_estimator.hpp"

namespace gramfit {

class ElasticNet final : public PenalizedEstimator {
 public:
  ElasticNet(PenaltyOptions asked, PenaltyMix mix)
      : PenalizedEstimator(std::move(asked)), mix_(mix) {}

  PathFitter fitter() const override;
  std::vector<Solution> solve(const Problem& problem, const Schedule& schedule) const override;
  std::vector<Solution> solve_stored(const StoredRows& stored,
                                     const std::shared_ptr<const Layout>& layout,
                                     std::span<const Index> responses, bool needs_df,
                                     const Schedule& schedule) const override;
  Solution factored(const Sums& sums, const std::shared_ptr<const Layout>& layout, Index response,
                    const Solution& fit, const Schedule& schedule) const override;

 private:
  PenaltyMix mix_;
};

}  // namespace gramfit
