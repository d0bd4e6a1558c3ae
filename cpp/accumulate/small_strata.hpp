// With many groups, a part has few rows of each. Making sums of those and merging them would cost
// more than the rows do, so they are added straight to the totals.
#pragma once

#include <span>

#include "accumulate/sums.hpp"
#include "run/scheduler.hpp"

namespace gramfit {

bool is_small(const Plan& plan, const Stratum& stratum);

// For a part's Finish. Each stratum is another group or fold. `rows` gets the codes of `sums`.
void add_small_strata(Sums& sums, Strata& rows, std::span<const Stratum> strata,
                      Sums::Recoders& recoders, Job& job);

}  // namespace gramfit
