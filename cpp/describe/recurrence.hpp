#pragma once

#include <span>
#include <string>

#include "solve/solution.hpp"

namespace gramfit {

// The polynomials that are orthonormal on some rows obey b[k] p[k+1] = (x − a[k]) p[k] − b[k−1]
// p[k−1]. Their a and b follow from the Cholesky factor of the powers' cross-products (Golub and
// Welsch, 1969), which `sums` hold as x, x², ... and a response.
//
// Gives a row for each of `groups`, or one row if there are none: the highest degree that the rows
// support, √n, each a and each b. Beyond that degree a is 0 and b is 1.
Matrix recurrences(const Sums& sums, const std::shared_ptr<const Layout>& layout,
                   std::span<const std::string> groups, const Schedule& schedule);

}  // namespace gramfit
