// If one cluster holds nearly all the evidence on a contrast, its score is a sum that nearly
// cancels, and the rounding of the residuals and coefficients shows in the contrast's variance.
//
// Exact scores add up to 0, so their total t measures that rounding. One step of iterative
// refinement takes it out: add the scores of the residuals −Xδ, where δ = (XᵀWX)⁻¹t.
#pragma once

#include "covariance/cluster_sums.hpp"

namespace gramfit {

// Whether any group has a robust variance so small that it needs the step.
bool needs_refinement(const Solutions& solutions, const GroupScores& scores,
                      const Schedule& schedule);

// For each group, −δ as its one row, with an entry for each design column. The sums must be exact.
GroupScores refinement_steps(const Solutions& solutions, ClusterSums& sums,
                             const Schedule& schedule);

}  // namespace gramfit
