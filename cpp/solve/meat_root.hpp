#pragma once

#include <functional>
#include <span>

#include "kernels/double_double_matrix.hpp"
#include "run/scheduler.hpp"

namespace gramfit {

using RowVisitor = std::function<void(DoubleDoubleRow)>;  // which may spoil the row

// Shows `visit` the rows of some R with RᵀR = G, for a G that may be singular. With
// `visit_negative` G may be indefinite too, and that gets the rows of an N with RᵀR − NᵀN = G.
//
// `norms` are what each column's rounding errors are relative to, or empty for its own norm.
// Columns whose norm is 0 are ignored.
void for_each_row_of_root(const DoubleDoubleSymmetric& gram, std::span<const double> norms,
                          const Schedule& schedule, const RowVisitor& visit,
                          const RowVisitor& visit_negative = {});

}  // namespace gramfit
