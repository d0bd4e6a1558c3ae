// One test of whether a new row keeps all the dependences among the fitted columns.
#pragma once

#include <vector>

#include "solve/solution.hpp"

namespace gramfit {

// A vector d over the design columns. For a row x that the fit determines, |dᵀx| ≤ 1. For any other
// it is far larger, unless breaches of several dependences happen to cancel. Empty at full rank.
std::vector<double> combined_dependences(const Solution& solution);

}  // namespace gramfit
