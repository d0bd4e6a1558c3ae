// Ridge regression from the sums, at a given penalty or at one that the data choose.
#pragma once

#include <utility>
#include <vector>

#include "estimate/estimator.hpp"

namespace gramfit {

// The penalty as the user asked for it.
struct RidgeOptions {
  enum class Choice { given, gcv, cv };

  Choice choice = Choice::given;
  double alpha = 0;            // if it is given
  std::vector<double> alphas;  // to choose among; if empty, a grid that spans the eigenvalues
  bool penalize_intercept = false;
  bool standardize = false;
};

// Each response chooses its own penalty. A solution's `parameters` are the trace of its hat matrix.
class Ridge final : public Estimator {
 public:
  explicit Ridge(RidgeOptions options) : options_(std::move(options)) {}

  std::vector<Solution> solve(const Problem& problem, const Schedule& schedule) const override;

 private:
  RidgeOptions options_;
};

}  // namespace gramfit
