#pragma once

#include "absorb/preconditioner.hpp"

namespace gramfit {

// Solves S·x = `residual` in plain double, until the residual has lost 11 digits, or its squared
// norm is under `negligible`, or rounding stops it. The caller must check the result. S may be
// singular. Strengthens the preconditioner if progress is slow.
Buffer conjugate_gradients(const ReducedSystem& system, Preconditioner& preconditioner,
                           Buffer residual, Short negligible);

Short dot_levels(const Buffer& a, const Buffer& b);

}  // namespace gramfit
