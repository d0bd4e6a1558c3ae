// CR1. The meat is Σ u uᵀ, where u is the sum of w·e·x over a cluster's rows. With clusters in
// several ways, each set of ways adds the meat of its intersections if it has an odd number of
// them, and otherwise subtracts it (Cameron, Gelbach and Miller, 2011).
#pragma once

#include "covariance/cluster_sums.hpp"

namespace gramfit {

// The G of the small-sample factor is that of the way with the fewest clusters.
GroupScores clustered_scores(const Solutions& solutions, ClusterSums& sums,
                             const Schedule& schedule);

}  // namespace gramfit
