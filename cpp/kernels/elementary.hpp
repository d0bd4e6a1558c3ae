// exp, log, sin and cos of whole vectors, each within about one unit in the last place.
// Each reduces its argument to a short interval and sums a Taylor series there.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <limits>
#include <numbers>

#include "kernels/simd.hpp"

namespace gramfit {
namespace elementary {

using Bits = std::uint64_t __attribute__((vector_size(sizeof(Vector))));

inline constexpr int fraction_bits = 52;
inline constexpr int exponent_bias = 1023;

// Adding this rounds a small number to a whole one, and leaves it in the low bits.
inline constexpr double rounder = 0x1.8p52;

// log 2, with a high part short enough that its product with any exponent is exact.
inline constexpr double log_two_high = 0x1.62e42feep-1;  // NOLINT(modernize-use-std-numbers)
inline constexpr double log_two_low = 0x1.a39ef35793c76p-33;

// 1/first!, 1/(first + step)!, ...
template <std::size_t Count>
constexpr std::array<double, Count> inverse_factorials(int first, int step) {
  std::array<double, Count> result{};
  double factorial = 1;
  int reached = 1;
  for (int next = first; double& coefficient : result) {
    while (reached < next) factorial *= ++reached;
    coefficient = 1 / factorial;
    next += step;
  }
  return result;
}

template <std::size_t Count>
[[gnu::always_inline]] inline Vector series(Vector x, const std::array<double, Count>& terms) {
  Vector sum = broadcast(terms.back());
#pragma GCC unroll 16
  for (std::size_t i = 2; i <= Count; ++i) sum = multiply_add(sum, x, broadcast(terms[Count - i]));
  return sum;
}

inline Vector power_of_two(Vector exponent) {
  return std::bit_cast<Vector>(std::bit_cast<Bits>(exponent + (rounder + exponent_bias))
                               << fraction_bits);
}

}  // namespace elementary

// The nearest whole number, for |x| < 2⁵¹.
inline Vector nearest_whole(Vector x) { return (x + elementary::rounder) - elementary::rounder; }

// NaN stays NaN.
inline Vector clamp_lanes(Vector x, double low, double high) {
  x = x < low ? broadcast(low) : x;
  return x > high ? broadcast(high) : x;
}

[[gnu::always_inline]] inline Vector exp_lanes(Vector x) {
  using namespace elementary;
  constexpr auto terms = inverse_factorials<12>(2, 1);
  x = clamp_lanes(x, -750, 710);
  const Vector exponent = nearest_whole(x * std::numbers::log2e);
  const Vector rest = (x - (exponent * log_two_high)) - (exponent * log_two_low);
  const Vector result = 1 + multiply_add(rest * rest, series(rest, terms), rest);
  // In two steps, so that overflow and gradual underflow come out right.
  const Vector half = nearest_whole(exponent * 0.5);
  return result * power_of_two(half) * power_of_two(exponent - half);
}

[[gnu::always_inline]] inline Vector log_lanes(Vector x) {
  using namespace elementary;
  using Limits = std::numeric_limits<double>;
  constexpr std::array terms{
      2. / 3, 2. / 5, 2. / 7, 2. / 9, 2. / 11, 2. / 13, 2. / 15, 2. / 17, 2. / 19, 2. / 21,
  };
  constexpr auto lowest = std::bit_cast<std::uint64_t>(std::numbers::sqrt2 / 2);
  constexpr auto one = std::bit_cast<std::uint64_t>(1.0);

  // x = 2^exponent · (1 + f), with 1 + f between √½ and √2.
  const auto is_subnormal = x < Limits::min();
  const Bits bits = std::bit_cast<Bits>(is_subnormal ? x * 0x1p64 : x);
  const Bits biased = (bits + (one - lowest)) >> fraction_bits;
  const Vector f = std::bit_cast<Vector>(bits + one - (biased << fraction_bits)) - 1;
  const Vector exponent = std::bit_cast<Vector>(biased | std::bit_cast<std::uint64_t>(rounder)) -
                          (rounder + exponent_bias) - (is_subnormal ? broadcast(64) : Vector{});

  // log(1 + f) = 2 atanh(s), and 2s = f − sf keeps the rounding of s out of the leading term.
  const Vector s = f / (2 + f);
  const Vector square = s * s;
  const Vector correction = s * (f - (square * series(square, terms)));
  const Vector result = (exponent * log_two_high) + (f - (correction - (exponent * log_two_low)));
  const Vector outside = broadcast(Limits::quiet_NaN());
  const Vector special = x == 0 ? broadcast(-Limits::infinity()) : outside;
  const Vector of_positive = x == Limits::infinity() ? x : result;
  return x > 0 ? of_positive : special;
}

struct SineCosine {
  Vector sine;
  Vector cosine;
};

// Of a whole number of quarter turns plus `angle`, which is at most π/4 in size.
[[gnu::always_inline]] inline SineCosine sin_cos_lanes(Vector quarters, Vector angle) {
  using namespace elementary;
  constexpr auto odd_terms = inverse_factorials<8>(3, 2);
  constexpr auto even_terms = inverse_factorials<8>(2, 2);
  const Vector minus_square = -(angle * angle);
  const Vector sine = multiply_add(angle * minus_square, series(minus_square, odd_terms), angle);
  const Vector cosine = multiply_add(minus_square, series(minus_square, even_terms), broadcast(1));
  const Vector quadrant = quarters - (4 * nearest_whole(quarters * 0.25));  // from -2 to 2
  const auto is_odd = quadrant * quadrant == 1;
  const Vector sign = is_odd ? quadrant : 1 - (0.5 * quadrant * quadrant);
  return {sign * (is_odd ? cosine : sine), sign * (is_odd ? -sine : cosine)};
}

}  // namespace gramfit
