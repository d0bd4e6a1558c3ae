// Ridge regression from the sums, at a given penalty or at one that the data choose.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "solve/solution.hpp"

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

struct RidgeSolution {
  Solution solution;
  double alpha;
  double effective_df;  // the trace of the hat matrix, which counts the intercept
};

// A solution for each of `responses`, which are positions among the layout's, from one group's
// sums or, for `none`, from all. Each response chooses its own penalty. The layout has the level
// codes of `sums`. Threads may call this side by side.
std::vector<RidgeSolution> solve_ridge(const Sums& sums, Index group,
                                       const std::shared_ptr<const Layout>& layout,
                                       const RidgeOptions& options,
                                       std::span<const Index> responses, const Schedule& schedule);

}  // namespace gramfit
