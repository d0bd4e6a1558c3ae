// Sums a part of a sparse matrix by group and fold, without filling in its zeros.
#pragma once

#include <optional>
#include <vector>

#include "accumulate/few_strata.hpp"

namespace gramfit {

// Also gives the part's builder the counts of rows left out. Nothing if the rows are better read as
// tiles, because of the plan, the count of stored values or of strata, or values of extreme size.
std::optional<std::vector<StratumSums>> sum_sparse(const Plan& plan, const Batch& batch,
                                                   TileBuilder& builder, Index first_row_number,
                                                   Job& job);

}  // namespace gramfit
