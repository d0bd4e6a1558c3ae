#pragma once

#include <algorithm>
#include <span>
#include <utility>

#include "kernels/simd.hpp"

namespace gramfit {

// The least and the greatest of values that fill one or more whole vectors, and include no NaN.
inline std::pair<double, double> extremes(std::span<const double> values) {
  Vector lows = load(values.data());
  Vector highs = lows;
  for (Index i = lanes; i < std::ssize(values); i += lanes) {
    const Vector x = load(&values[i]);
    lows = x < lows ? x : lows;
    highs = x > highs ? x : highs;
  }
  std::pair<double, double> result{lows[0], highs[0]};
  for (Index i = 1; i < lanes; ++i) {
    result = {std::min<double>(result.first, lows[i]), std::max<double>(result.second, highs[i])};
  }
  return result;
}

}  // namespace gramfit
