// The share of the absorbed effects in the pass that sums the rows.
#pragma once

#include <functional>

#include "accumulate/sums.hpp"
#include "design/row_memory.hpp"

namespace gramfit {

// Adds a part's results to the sums, in the order of the parts.
using AddAbsorbed = std::function<void(Sums&, Sums::Recoders&)>;

// Sums a part's rows by level. The builder and the job must outlive the result.
AddAbsorbed sum_absorbed(const Plan& plan, TileBuilder& builder, Index rows, RowMemory& memory,
                         Job& job);

}  // namespace gramfit
