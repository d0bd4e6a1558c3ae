// Clusters in several ways give a difference of covariances, which may have negative eigenvalues.
// As Cameron, Gelbach and Miller (2011) propose and fixest does, those are set to 0.
#pragma once

#include <functional>

#include "solve/solution.hpp"

namespace gramfit {

// Whitened scores shorter than this, beside the longest, may be all that is left where the ways
// cancel. That is the root of the residuals' rounding.
inline constexpr double least_length = 2e-6;

// For a meat of UᵀU − NᵀN, replaces U by the scores of the repaired covariance. False if there was
// no negative eigenvalue beyond rounding. Short scores are kept unless `ways_cancel` to that
// length.
bool repair(const Solution& solution, SparseRows& positive, const SparseRows& negative,
            const std::function<bool()>& ways_cancel, const Schedule& schedule);

}  // namespace gramfit
