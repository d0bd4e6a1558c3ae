// The cross-products of sparse rows at the cost of their stored values, in double-double.
//
// A shift would fill a column, so only the *filled* columns have one: those that are dense anyway,
// or nonzero in rows of nearly all the weight. In any other, the mean is small beside the spread.
#pragma once

#include <vector>

#include "accumulate/moments.hpp"
#include "design/sparse_design.hpp"
#include "run/scheduler.hpp"

namespace gramfit {

// Fills moments that hold only the totals of `weights`. Rows of weight 0 may hold any values.
// False if the sums fall short of the accuracy that tiles would give.
bool add_sparse_products(const SparseDesign& design, const std::vector<double>& weights,
                         Moments& moments, Job& job);

}  // namespace gramfit
