// The reweighted sums of many responses are one matrix product: the products of each pair of
// predictors, times the squared residuals of each response.
#pragma once

#include <optional>
#include <vector>

#include "accumulate/moments.hpp"
#include "covariance/fitted_parts.hpp"

namespace gramfit {

// Whether the models are of a few numbers that are far from dependent, and of many responses.
bool can_reweight_together(const FittedPass& pass);

// A part's sums for each response, under the plan `summed`, with zeros for the response itself.
// It gives none where doubles may have too few digits.
std::vector<std::optional<Moments>> reweight_together(const FittedPass& pass, const Plan& summed,
                                                      int power, const Segment& segment, Job& job);

}  // namespace gramfit
