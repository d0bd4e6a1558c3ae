#pragma once

#include "covariance/score_rows.hpp"
#include "kernels/double_double_matrix.hpp"
#include "run/scheduler.hpp"

namespace gramfit {

// Adds u uᵀ for each row u. The meat has the columns of the cells, and then the dense ones.
void add_products(DoubleDoubleSymmetric& meat, ScoreRows& rows, const Schedule& schedule);

}  // namespace gramfit
