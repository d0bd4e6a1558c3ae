// Finds ridge's penalty level by level, where a factor has so many columns that decomposing the
// whole design would take longer.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "validation/penalty_problem.hpp"

namespace gramfit {

struct RidgePenalty {
  Penalties alphas;             // of each response
  std::vector<double> factors;  // what a penalty of 1 adds to the diagonal of XᵀWX
};

// Nothing if no factor is worth it. A narrow design takes the default grid of `whole`. That of a
// wide one comes from bounds on the eigenvalues, so it is only near that of a path.
std::optional<RidgePenalty> choose_level_penalty(
    const SummedObservations& observations, const Layout& layout, const PenaltyOptions& options,
    PenaltyProblem& whole, std::span<const Index> responses, const Schedule& schedule);

}  // namespace gramfit
