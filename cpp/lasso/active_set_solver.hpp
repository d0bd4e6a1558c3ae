// Minimises an `Objective` by an active-set method, after Lawson and Hanson's for non-negative
// least squares and Osborne, Presnell and Turlach's for the lasso.
//
// With the signs of the active coefficients fixed the objective is quadratic, so one Newton step
// reaches its minimum, unless a coefficient reaches 0 first and leaves. At that minimum, the
// columns that pull hardest enter. The objective falls each time, so the method ends, at the exact
// solution. Unlike coordinate descent, it is not slowed by correlated columns.
#pragma once

#include <vector>

#include "lasso/active_set.hpp"

namespace gramfit {

class ActiveSetSolver {
 public:
  // The arguments must outlive it. The objective's penalties may change between calls of `solve`.
  ActiveSetSolver(const Objective& objective, const Schedule& schedule);

  // Starts from the last solution, and certifies the new one. It gives up, with false, once more
  // than `most_active` columns are active.
  bool solve(Index most_active);

  const std::vector<double>& coefficients() const { return coefficients_; }
  const std::vector<double>& signs() const { return signs_; }
  const Residual& residual() const { return residual_; }
  double df() const { return active_.factor().effective_rank(objective_.l2); }

  // For a solved lasso, about the largest l1 under the present one at which a sign changes.
  double next_knot() const;

 private:
  // Why a column that pulls does not enter, for as long as the coefficients stay as they are.
  enum class Bar : char { open, redundant, useless };

  double rounding(Index j) const;
  double excess(Index j) const;
  std::vector<Index> strongest(std::vector<Index> columns, Index count) const;
  void correlate(std::span<const Index> columns);
  std::vector<Index> find_entrants(Index count);
  Index enter(const std::vector<Index>& entrants);
  bool swap_in(Index column, std::vector<double> combination);
  void descend();
  double newton_step(std::vector<double> slopes);
  double advance(const std::vector<double>& step, double most, std::vector<Index>& leaving);

  const Objective& objective_;
  const ColumnList& columns_;
  const Schedule& schedule_;
  ActiveSet active_;
  std::vector<double> coefficients_;
  std::vector<double> signs_;  // 0 unless the column is active
  std::vector<double> correlations_;
  std::vector<Bar> bars_;
  std::vector<Index> candidates_;  // that are tried before all the columns are
  Residual residual_;
};

}  // namespace gramfit
