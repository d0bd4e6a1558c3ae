// Robust tests that many coefficients are 0. Wald's statistic costs the cube of their count, which
// a large factor can often be spared.
#pragma once

#include <span>
#include <vector>

#include "solve/solution.hpp"

namespace gramfit {

// The `robust` of `wald_tests`, where each step sets some design columns' coefficients to 0.
std::vector<double> robust_statistics(const Solution& solution,
                                      std::span<const std::vector<Index>> steps,
                                      const Schedule& schedule);

}  // namespace gramfit
