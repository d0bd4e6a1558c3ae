// An estimator turns sums into solutions. Groups, covariances, predictions and saved files know it
// only through this interface.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "solve/solution.hpp"

namespace gramfit {

struct Problem {
  const Sums& sums;
  Index group;  // or `none` for all the rows
  std::shared_ptr<const Layout> layout;
  std::span<const Index> responses;  // positions among the layout's
  std::optional<double> alpha;       // a penalty that was chosen earlier, and stands
  Adjust adjust = nullptr;           // for estimators that are least squares
};

class Estimator {
 public:
  virtual ~Estimator() = default;

  // A solution for each response. It must be safe to call from several threads, and throws
  // DataError if these rows give no fit.
  virtual std::vector<Solution> solve(const Problem& problem, const Schedule& schedule) const = 0;
};

class LeastSquares final : public Estimator {
 public:
  std::vector<Solution> solve(const Problem& problem, const Schedule& schedule) const override {
    std::vector<Solution> all = gramfit::solve(problem.sums, problem.group, problem.layout, {},
                                               schedule, true, problem.adjust);
    std::vector<Solution> wanted;
    wanted.reserve(problem.responses.size());
    for (const Index response : problem.responses) wanted.push_back(std::move(all.at(response)));
    return wanted;
  }
};

}  // namespace gramfit
