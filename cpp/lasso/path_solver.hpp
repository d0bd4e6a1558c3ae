// Minimises an `Objective` at each of some falling penalties, starting each time from the last fit.
//
// Between two knots, where some coefficient's sign changes, the lasso's fit is linear in its
// penalty. So if two fits have the same signs, those between them need no solving.
#pragma once

#include <functional>
#include <optional>
#include <span>

#include "lasso/active_set_solver.hpp"
#include "lasso/dual_solver.hpp"

namespace gramfit {

class PathSolver {
 public:
  // It sets the objective's penalties. The arguments must outlive it.
  PathSolver(Objective& objective, double l1_ratio, const Schedule& schedule)
      : objective_(objective),
        l1_ratio_(l1_ratio),
        schedule_(schedule),
        primal_(objective, schedule) {}

  // Calls `record` with each position among the amounts, which are l1 + l2, and its coefficients.
  using Record = std::function<void(Index, std::span<const double>)>;
  void solve_each(std::span<const double> amounts, const Record& record);

  // Of the fit that is being recorded.
  double df() const { return dual_ ? dual_->df() : primal_.df(); }

 private:
  const std::vector<double>& solve(double amount);
  Index skip_to_knot(std::span<const double> amounts, Index from, const Record& record);

  Objective& objective_;
  double l1_ratio_;
  const Schedule& schedule_;
  ActiveSetSolver primal_;
  std::optional<DualSolver> dual_;
};

}  // namespace gramfit
