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
  double low = lows[0];
  double high = highs[0];
  for (Index i = 1; i < lanes; ++i) {
    low = std::min<double>(low, lows[i]);
    high = std::max<double>(high, highs[i]);
  }
  return {low, high};
}

}  // namespace gramfit
