// A dot product starts from a bias of three times the most that its partial sums can reach.
// The running sum then never changes by a factor of 2, so the part of each product that it took
// in is an exact difference, and one more multiply-add recovers the rest. That is 4 operations
// where the usual compensated dot product has 10 (Rump, Ogita and Oishi's extraction, 2008).
#pragma once

#include "kernels/double_double.hpp"

namespace gramfit {

// Times the norms of the two columns.
inline constexpr double bias_factor = 3.125;

// Adds a·b to the biased `sum.high`, and what does not fit there to `sum.low`.
template <bool HasLow, bool RightHasLow = HasLow>
inline void add_product(Double<Vector>& sum, Double<Vector> a, Double<Vector> b) {
  Vector total;
  Vector rest;
  if constexpr (has_fma) {
    total = multiply_add(a.high, b.high, sum.high);
    rest = multiply_add(a.high, b.high, sum.high - total);
  } else {
    const Double<Vector> product = exact_product(a.high, b.high);
    total = sum.high + product.high;
    rest = (product.high + (sum.high - total)) + product.low;
  }
  if constexpr (HasLow) rest = multiply_add(a.low, b.high, rest);
  if constexpr (RightHasLow) rest = multiply_add(a.high, b.low, rest);
  sum = {total, sum.low + rest};
}

}  // namespace gramfit
