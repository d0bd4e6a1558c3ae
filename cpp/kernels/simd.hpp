// The only code that names an instruction set's floating-point vectors.
#pragma once

#include <cmath>
#include <cstddef>
#include <cstring>

#ifdef __x86_64__
#include <immintrin.h>
#elif defined(__aarch64__)
#include <arm_neon.h>
#endif

namespace gramfit {

using Index = std::ptrdiff_t;

// GRAMFIT_WIDE_VECTORS gives any CPU the shapes of AVX-512, so that they can be tested on it.
#if defined(__AVX512F__) || defined(GRAMFIT_WIDE_VECTORS)
inline constexpr Index lanes = 8;
inline constexpr Index vector_registers = 32;
#elif defined(__AVX2__)
inline constexpr Index lanes = 4;
inline constexpr Index vector_registers = 16;
#elif defined(__aarch64__)
inline constexpr Index lanes = 2;
inline constexpr Index vector_registers = 32;
#else
inline constexpr Index lanes = 2;
inline constexpr Index vector_registers = 16;
#endif

#if defined(__FMA__) || defined(__aarch64__)
inline constexpr bool has_fma = true;
#else
inline constexpr bool has_fma = false;
#endif

template <Index Lanes>
struct VectorOf {
  // NOLINTNEXTLINE(modernize-use-using): GCC drops the attribute from a dependent alias
  typedef double Type __attribute__((vector_size(Lanes * sizeof(double))));
};
using Vector = VectorOf<lanes>::Type;

template <typename Value = Vector>
Value load(const void* from) {
  Value value;
  std::memcpy(&value, from, sizeof value);
  return value;
}

template <typename Value>
void store(double* to, Value value) {
  std::memcpy(to, &value, sizeof value);
}

template <typename Value = Vector>
Value broadcast(double value) {
  return value - Value{};
}

// a·b + c, rounded once if `has_fma`.
template <typename Value>
Value multiply_add(Value a, Value b, Value c) {
  if constexpr (!has_fma) {
    return (a * b) + c;
  } else if constexpr (sizeof(Value) == sizeof(double)) {
    return std::fma(a, b, c);
#ifdef __AVX512F__
  } else if constexpr (sizeof(Value) == 64) {
    return _mm512_fmadd_pd(a, b, c);
#endif
#ifdef __FMA__
  } else if constexpr (sizeof(Value) == 32) {
    return _mm256_fmadd_pd(a, b, c);
#elif defined(__aarch64__)
  } else if constexpr (sizeof(Value) == 16) {
    return vfmaq_f64(c, a, b);
#endif
  } else {
    for (std::size_t i = 0; i < sizeof(Value) / sizeof(double); ++i)
      c[i] = std::fma(a[i], b[i], c[i]);
    return c;
  }
}

// Stops the compiler from loading or making a vector again for each use.
template <typename Value>
void keep_in_register([[maybe_unused]] Value& value) {
#if defined(__x86_64__) && !defined(GRAMFIT_WIDE_VECTORS)
  if constexpr (sizeof(Value) <= sizeof(Vector)) __asm__("" : "+v"(value));
#endif
}

inline Vector in_register(Vector value) {
  keep_in_register(value);
  return value;
}

inline Vector lane_numbers() {
  Vector numbers;
  for (Index i = 0; i < lanes; ++i) numbers[i] = static_cast<double>(i);
  return numbers;
}

inline Vector square_root(Vector value) {
  for (Index i = 0; i < lanes; ++i) value[i] = std::sqrt(value[i]);
  return value;
}

inline double sum_lanes(Vector value) {
  for (Index half = lanes / 2; half > 0; half /= 2) {
    for (Index i = 0; i < half; ++i) value[i] += value[i + half];
  }
  return value[0];
}

constexpr Index round_up(Index value, Index step) { return (value + step - 1) / step * step; }

}  // namespace gramfit
