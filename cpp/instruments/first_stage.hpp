// The regressions of the endogenous columns D and the responses on all the instruments Z, which
// include the exogenous columns.
#pragma once

#include <vector>

#include "estimate/estimator.hpp"

namespace gramfit {

// Lists have an entry for each endogenous column, and then for each of the problem's responses.
struct FirstStage {
  FirstStage(const Estimator& least_squares, const Problem& problem, const Schedule& schedule);

  // The position of an endogenous column among the slopes of `reduced_forms`.
  Index position(Index column) const {
    return reduced_forms[0].design->slope_count() - count + column;
  }

  // vᵀv for the residuals v of Σ weights[j]·D[j].
  DoubleDouble residual_squares(ConstDoubleDoubleRow weights) const;

  Index count;  // of endogenous columns

  // Each response's fit. Its design has the endogenous columns too, and counts them as redundant.
  std::vector<Solution> reduced_forms;
  DoubleDoubleMatrix slopes;

  // The products of each one's residuals with those of D, and last with themselves.
  DoubleDoubleMatrix residual_products;
  std::vector<double> tolerances;  // for the redundancy of the fits or residuals of D
};

}  // namespace gramfit
