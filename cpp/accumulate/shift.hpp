// Where to put the shift of a segment's sums. It is near the mean, so that little cancels when they
// are centred, and where possible it is a number that can be subtracted without rounding.
#pragma once

#include "accumulate/moments.hpp"
#include "design/tile.hpp"

namespace gramfit {

// Sets the shift from the first few kept rows. A constant column becomes all zeros, and whole
// numbers stay whole. False if no row is kept.
bool choose_shift(const Segment& segment, Index tile_length, Moments& moments);

bool is_near_centre(const Moments& moments, Index column);
bool is_near_centre(const Moments& moments);

// Whether a column's sums are those of whole numbers, small enough to be summed without rounding.
// Only the rows can prove that the numbers are whole.
bool seems_whole(const Moments& moments, Index column);

// Sums of no rows, with the shift that these sums recommend.
Moments empty_near_mean(const Moments& moments);

}  // namespace gramfit
