// Minimises an `Objective` with an l2 penalty, for when far more columns are active than there are
// rows. Its systems are only as large as the rows.
//
// A residual r gives the coefficients b(r): each correlation, less l1 in size, over l2. The
// solution has r = y − X b(r). That equation is piecewise linear, and is the gradient of the convex
// dual, so Newton's method with a line search solves it in a few steps.
#pragma once

#include <vector>

#include "lasso/cholesky.hpp"
#include "lasso/objective.hpp"

namespace gramfit {

class DualSolver {
 public:
  // `start` is a residual near the solution's. The other arguments must outlive it.
  DualSolver(const Objective& objective, std::vector<double> start, const Schedule& schedule);

  // Starts from the last solution, and certifies the new one. It fails, with false, if l2 is so
  // small that dividing by it leaves only rounding.
  bool solve();

  const std::vector<double>& coefficients() const { return coefficients_; }
  double df() const { return factor_.effective_rank(objective_.l2); }

 private:
  std::vector<double> correlate(const std::vector<double>& vector) const;
  double coefficient(Index j, double correlation) const;
  bool factor();
  double search_line(const std::vector<double>& step,
                     const std::vector<double>& correlations) const;
  void polish();

  const Objective& objective_;
  const ColumnList& columns_;
  const Schedule& schedule_;
  std::vector<double> residual_;
  std::vector<double> coefficients_;
  UpdatedCholesky factor_;  // of X Xᵀ + l2·I, over the active columns
};

}  // namespace gramfit
