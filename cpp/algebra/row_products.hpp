#pragma once

#include <functional>

#include "kernels/double_double_matrix.hpp"
#include "kernels/panel.hpp"
#include "run/scheduler.hpp"

namespace gramfit {

// Writes the columns [first, first + count) of a matrix, so that `tile[i]` is a piece of row i.
// Threads may call it side by side.
using FillTile = std::function<void(Index first, Index count, const Panel& tile)>;

// A Aᵀ for a wide matrix A, by the fast kernel.
DoubleDoubleSymmetric row_products(Index rows, Index columns, const FillTile& fill,
                                   const Schedule& schedule);

}  // namespace gramfit
