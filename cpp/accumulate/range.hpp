// Sums of squares keep their digits only within 1e±250. Outside that we refuse.
#pragma once

#include "accumulate/moments.hpp"

namespace gramfit {

// √(Σ w x²) of a dense column.
double column_norm(const Moments& moments, Index column);

// More rows cannot cure an overflow, so a pass checks for it.
void refuse_overflow(const Moments& moments);

// Tiny values do no harm beside larger ones, so only a solve checks for this.
void refuse_underflow(const Moments& moments, Index column);

}  // namespace gramfit
