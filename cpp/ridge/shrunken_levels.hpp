// Ridge with a factor of many levels, in time that is linear in their count.
//
// A level of weight n whose contrast has the penalty a keeps the share s = n / (n + a) of its own
// effect, and takes the rest from the baseline, for which s = 0. With the effects eliminated, the
// slopes fit the cross-products within the levels plus those of the levels' means, each of weight
// n (1 − s). Only a system as large as the slopes is factored.
#pragma once

#include <span>
#include <vector>

#include "solve/solution.hpp"

namespace gramfit {

// Whether the layout has such a factor, and an intercept on which there is no penalty.
bool suits_shrunken_levels(const Layout& layout, std::span<const double> penalty);

// What `solve` gives for this penalty, with the trace of the hat matrix as `parameters`. The design
// gives the leverages of rows, but not the variances of the levels' coefficients.
std::vector<Solution> solve_shrunken_levels(const Sums& sums, Index group,
                                            const std::shared_ptr<const Layout>& layout,
                                            std::span<const double> penalty,
                                            const Schedule& schedule);

}  // namespace gramfit
