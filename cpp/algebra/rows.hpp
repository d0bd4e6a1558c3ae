// Arithmetic on rows of doubles, of any length and alignment.
#pragma once

#include <cmath>

#include "kernels/simd.hpp"

namespace gramfit {

inline double dot(const double* a, const double* b, Index count) {
  constexpr Index strands = 4;
  Vector sums[strands] = {};
  Index j = 0;
  for (; j + (strands * lanes) <= count; j += strands * lanes) {
    for (Index i = 0; i < strands; ++i) {
      sums[i] = multiply_add(load(a + j + (i * lanes)), load(b + j + (i * lanes)), sums[i]);
    }
  }
  for (; j + lanes <= count; j += lanes) sums[0] = multiply_add(load(a + j), load(b + j), sums[0]);
  double sum = sum_lanes((sums[0] + sums[1]) + (sums[2] + sums[3]));
  for (; j < count; ++j) sum = multiply_add(a[j], b[j], sum);
  return sum;
}

inline double length_of(const double* row, Index count) { return std::sqrt(dot(row, row, count)); }

// to += factor · from
inline void add_multiple(double* to, double factor, const double* from, Index count) {
  Index j = 0;
  for (; j + lanes <= count; j += lanes) {
    store(to + j, multiply_add(broadcast(factor), load(from + j), load(to + j)));
  }
  for (; j < count; ++j) to[j] = multiply_add(factor, from[j], to[j]);
}

struct Rotation {
  double cosine;
  double sine;
};

// (a, b) = (cosine · a + sine · b, cosine · b − sine · a)
inline void rotate(double* a, double* b, Rotation rotation, Index count) {
  const auto rotate_at = [&]<typename Value>(Index j, Value cosine, Value sine) {
    const auto first = load<Value>(a + j);
    const auto second = load<Value>(b + j);
    store(a + j, multiply_add(cosine, first, sine * second));
    store(b + j, multiply_add(cosine, second, -sine * first));
  };
  Index j = 0;
  for (; j + lanes <= count; j += lanes) {
    rotate_at(j, broadcast(rotation.cosine), broadcast(rotation.sine));
  }
  for (; j < count; ++j) rotate_at(j, rotation.cosine, rotation.sine);
}

}  // namespace gramfit
