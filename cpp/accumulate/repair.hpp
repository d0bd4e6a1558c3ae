#pragma once

#include <span>

#include "accumulate/rounded_sums.hpp"

namespace gramfit {

// Sums the cells, and every product with one of the `dependent` columns, again and exactly. False,
// with the sums spoilt, if a column that seemed to hold whole numbers does not.
//
// The other columns may be rounded as they are shifted. They are well conditioned, so that does no
// harm if all their exact products are of the same rounded values.
bool repair(const Segment& segment, Index tile_length, std::span<const Index> dependent,
            RoundedSums& rounded, Job& job);

}  // namespace gramfit
