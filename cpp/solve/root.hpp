// Square roots of cross-products: some R with RᵀR = G, where G has slopes and then responses.
#pragma once

#include <span>

#include "solve/solution.hpp"

namespace gramfit {

// Upper triangular. A column that the earlier ones determine has a row of zeros. `norms` are what
// each column's rounding errors are relative to.
Matrix triangular_root(const DoubleDoubleSymmetric& gram, std::span<const double> norms,
                       const Schedule& schedule);

// Where many columns are each nearly determined by the earlier ones, as overlapping bumps are, the
// rows of zeros may leave much of G out. This then takes the slopes in another order, so that its
// first rows are triangular only in that order.
Matrix stable_root(const DoubleDoubleSymmetric& gram, Index slopes, std::span<const double> norms,
                   const Schedule& schedule);

// As `root`, but by `stable_root`, for fits that may use any of the columns. `moments` are of some
// or all of the rows of `sums`.
Root stable_root(const Sums& sums, const Moments& moments, const Layout& layout,
                 const Schedule& schedule);

}  // namespace gramfit
