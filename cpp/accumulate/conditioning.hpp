// Tests whether the fast kernel's rounding can do harm.
//
// Its error in each entry is a few units of 2⁻⁵³‖a‖‖b‖. Scale the columns to unit length, and take
// from the rounded ones all that the exact columns and the cells' indicators explain. If what is
// left has no eigenvalue under 5e-5, the error is about 1e-11 of the sums in every direction of the
// whole design. That stays true of any total of such sums, and of any model among their columns.
//
// Columns that are all zeros have no error, and take no part. `cells` is null without factors.
#pragma once

#include <span>
#include <vector>

#include "accumulate/cell_totals.hpp"
#include "run/scheduler.hpp"

namespace gramfit {

// `exact` lists, in ascending order and without the constant, the columns whose products with all
// others are exact. If there are any, the constant's and the cells' sums must be exact too.
bool is_well_conditioned(const Moments& moments, const CellTotals* cells,
                         std::span<const Index> exact, Job& job);

// The columns, in ascending order, that take part in a near dependence. Once they are exact, the
// rest are likely to pass the test. Empty if none are found.
std::vector<Index> dependent_columns(const Moments& moments, const CellTotals* cells, Job& job);

}  // namespace gramfit
