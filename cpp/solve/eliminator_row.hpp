#pragma once

#include "kernels/double_double_row.hpp"

namespace gramfit {

// Turns a row of zeros into row `last` of E = L⁻¹. `multipliers(m)` is row m of I − L.
//
// Back substitution keeps its errors in the directions where the columns nearly cancel. Adding up
// earlier rows of E does not, and with two such directions a solution then loses the digits of the
// condition number's cube.
template <typename Multipliers>
void fill_eliminator_row(DoubleDoubleRow row, Index last, Multipliers&& multipliers) {
  row.high[last] = 1;
  for (Index m = last; m > 0; --m) {
    if (row.high[m] != 0) add_scaled(row, row[m], multipliers(m), 0, m);
  }
}

}  // namespace gramfit
