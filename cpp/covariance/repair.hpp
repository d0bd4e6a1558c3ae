// Clusters in several ways give a difference of covariances, which may have negative eigenvalues.
// As Cameron, Gelbach and Miller (2011) propose and fixest does, those are set to 0.
#pragma once

#include "solve/solution.hpp"

namespace gramfit {

// For a meat of UᵀU − NᵀN, replaces U by the scores of the repaired covariance. False if there was
// no negative eigenvalue beyond rounding.
bool repair(const Solution& solution, SparseRows& positive, const SparseRows& negative,
            const Schedule& schedule);

}  // namespace gramfit
