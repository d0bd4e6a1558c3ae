#pragma once

#include <span>
#include <vector>

#include "accumulate/sums.hpp"

namespace gramfit {

// Multiplies the weight of every row so far by a factor in (0, 1], and so too what it adds to n.
void decay(Sums& sums, double factor);

// `WeightTotals::forgotten`, to be saved and restored beside `FlatSums`.
std::vector<double> forgotten_by_stratum(const Sums& sums);
void restore_forgotten(Sums& sums, std::span<const double> forgotten);

}  // namespace gramfit
