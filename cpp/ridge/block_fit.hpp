// Ridge at one penalty, where a factor's interactions have most of the columns.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "estimate/estimator.hpp"

namespace gramfit {

// A solution for each of the problem's responses, with the trace of the hat matrix as `parameters`,
// and with no factorization. `penalty` is by design column: 0 for the intercept, and else above 0.
// Nothing if factoring all the columns is quicker, or if the penalty is lost in rounding.
std::optional<std::vector<Solution>> solve_by_blocks(const Problem& problem,
                                                     std::span<const double> penalty,
                                                     const Schedule& schedule);

}  // namespace gramfit
