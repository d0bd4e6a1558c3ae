// Finds ridge's penalty where a factor has so many levels that decomposing the design would take
// longer than a fit with shrunken levels at each penalty.
#pragma once

#include <span>
#include <vector>

#include "validation/observations.hpp"
#include "validation/penalty_options.hpp"

namespace gramfit {

struct RidgePenalty {
  Penalties alphas;             // of each response
  std::vector<double> factors;  // what a penalty of 1 adds to the diagonal of XᵀWX
};

bool suits_level_penalty(const Layout& layout, const PenaltyOptions& options);

// The default grid comes from bounds on the eigenvalues, so it is near that of a path.
RidgePenalty choose_level_penalty(const SummedObservations& observations, const Layout& layout,
                                  const PenaltyOptions& options, std::span<const Index> responses,
                                  const Schedule& schedule);

}  // namespace gramfit
