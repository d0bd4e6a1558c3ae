#pragma once

#include "algebra/dense.hpp"

namespace gramfit {

// One-sided Jacobi: rotates the rows [first, last) among themselves until they are orthogonal in
// their first `count` entries. Where those were U D Vᵀ, they are then D Vᵀ, and the other entries
// have been multiplied by Uᵀ.
void orthogonalize_rows(Matrix& matrix, Index first, Index last, Index count,
                        const Schedule& schedule);

// Jacobi's and Golub and Kahan's methods need a few sweeps for each value, and are known to
// converge. This throws std::runtime_error if there have been far more.
void require_few_sweeps(Index sweeps_for_each);

}  // namespace gramfit
