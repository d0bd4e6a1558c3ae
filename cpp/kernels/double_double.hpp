// Numbers of about 106 bits, as the unevaluated sum of two doubles, singly or in vectors.
// The error bounds are those of Joldes, Muller and Popescu (2017), relative to the operands.
#pragma once

#include <cmath>

#include "kernels/simd.hpp"

namespace gramfit {

template <typename Value>
struct Double {
  Value high{};
  Value low{};
};
using DoubleDouble = Double<double>;

template <typename Value>
Double<Value> exact_sum(Value a, Value b) {
  const Value sum = a + b;
  const Value from_b = sum - a;
  return {sum, (a - (sum - from_b)) + (b - from_b)};
}

// Exact if |large| >= |small|.
template <typename Value>
Double<Value> renormalize(Value large, Value small) {
  const Value sum = large + small;
  return {sum, small - (sum - large)};
}

template <typename Value>
Double<Value> exact_product(Value a, Value b) {
  const Value product = a * b;
  if constexpr (has_fma) {
    return {product, multiply_add(a, b, -product)};
  } else {
    const auto split = [](Value value) {
      const Value scaled = value * (0x1p27 + 1);
      const Value high = scaled - (scaled - value);
      return Double<Value>{high, value - high};
    };
    const auto [a_high, a_low] = split(a);
    const auto [b_high, b_low] = split(b);
    return {product, (((a_high * b_high) - product) + (a_high * b_low) + (a_low * b_high)) +
                         (a_low * b_low)};
  }
}

template <typename Value>
Double<Value> operator+(Double<Value> a, Double<Value> b) {
  const Double<Value> sum = exact_sum(a.high, b.high);
  return renormalize(sum.high, sum.low + (a.low + b.low));
}

template <typename Value>
Double<Value> operator-(Double<Value> a) {
  return {-a.high, -a.low};
}

template <typename Value>
Double<Value> operator-(Double<Value> a, Double<Value> b) {
  return a + -b;
}

// The product, with a low part that may be a few units too large. Adding it puts that right.
template <typename Value>
Double<Value> loose_product(Double<Value> a, Double<Value> b) {
  const Double<Value> product = exact_product(a.high, b.high);
  return {product.high, multiply_add(a.high, b.low, multiply_add(a.low, b.high, product.low))};
}

template <typename Value>
Double<Value> operator*(Double<Value> a, Double<Value> b) {
  const Double<Value> product = loose_product(a, b);
  return renormalize(product.high, product.low);
}

inline DoubleDouble operator/(DoubleDouble a, DoubleDouble b) {
  const double quotient = a.high / b.high;
  const DoubleDouble product = exact_product(quotient, b.high);
  const double rest = (((a.high - product.high) - product.low) + a.low) - (quotient * b.low);
  return renormalize(quotient, rest / b.high);
}

}  // namespace gramfit
