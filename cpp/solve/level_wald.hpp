// Wald's robust statistic for a large factor's coefficients, in time that is linear in its levels.
// It needs scores that each lie in one level, as those of HC0 to HC3 do.
#pragma once

#include <optional>
#include <span>

#include "solve/solution.hpp"

namespace gramfit {

// For the hypothesis that those of these design columns that are kept have coefficients of 0. It is
// NaN as in `WaldTest`. Nothing if the levels are few, or if the scores do not suit the method or
// leave it too few digits.
std::optional<double> wald_by_level(const Solution& solution, std::span<const Index> columns,
                                    const Schedule& schedule);

}  // namespace gramfit
