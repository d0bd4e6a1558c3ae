// The middle of a sandwich covariance, in the coordinates of `Design::whiten`.
#pragma once

#include "solve/solution.hpp"

namespace gramfit {

// Residuals are divided by this before they are squared, which keeps the sums in range.
// It is 0 for an exact fit.
double residual_unit(const Solution& solution);

// From the sums of the fit's rows, weighted by their squared residuals.
Matrix meat(const Solution& solution, const Sums& reweighted);

}  // namespace gramfit
