// Butterfly shuffles, for vectors of any width.
#pragma once

#include <array>
#include <utility>

#include "kernels/simd.hpp"

namespace gramfit {

// Swaps the odd groups of `Group` lanes in `a` with the even groups in `b`.
template <Index Group, typename Value, Index... Lane>
[[gnu::always_inline]] inline void exchange_groups(Value& a, Value& b,
                                                   std::integer_sequence<Index, Lane...>) {
  constexpr Index size = sizeof...(Lane);
  const Value even =
      __builtin_shufflevector(a, b, (Lane / Group % 2 == 0 ? Lane : size + Lane - Group)...);
  b = __builtin_shufflevector(a, b, (Lane / Group % 2 == 0 ? Lane + Group : size + Lane)...);
  a = even;
}

// With a lower `End`, it transposes each of the smaller squares of that size.
template <Index End = 0, Index Group = 1, typename Value, std::size_t Size>
[[gnu::always_inline]] inline void transpose(std::array<Value, Size>& square) {
  if constexpr (Group < (End == 0 ? Index{Size} : End)) {
#pragma GCC unroll 8
    for (std::size_t i = 0; i < Size; ++i) {
      if (i / Group % 2 != 0) continue;
      exchange_groups<Group>(square[i], square[i + Group],
                             std::make_integer_sequence<Index, Size>{});
    }
    transpose<End, 2 * Group>(square);
  }
}

// The rows of a square that starts at `row` of as many columns as `Value` has lanes.
template <typename Value>
[[gnu::always_inline]] inline auto rows_of(const double* const* columns, Index row) {
  std::array<Value, sizeof(Value) / sizeof(double)> square;
#pragma GCC unroll 8
  for (std::size_t i = 0; i < square.size(); ++i) square[i] = load<Value>(columns[i] + row);
  transpose(square);
  return square;
}

// Half a vector from each of two places, which costs less than shuffling whole ones.
[[gnu::always_inline]] inline Vector load_halves(const void* lower, const void* upper) {
  using Half = VectorOf<lanes / 2>::Type;
  return [&]<Index... Lane>(std::integer_sequence<Index, Lane...>) {
    return __builtin_shufflevector(load<Half>(lower), load<Half>(upper), Lane...);
  }(std::make_integer_sequence<Index, lanes>{});
}

// Lane i of the result is the sum of the lanes of `vectors[i]`.
template <Index Count = lanes>
[[gnu::always_inline]] inline Vector sum_each(const Vector* vectors) {
  if constexpr (Count == 1) {
    return *vectors;
  } else {
    Vector a = sum_each<Count / 2>(vectors);
    Vector b = sum_each<Count / 2>(vectors + (Count / 2));
    exchange_groups<Count / 2>(a, b, std::make_integer_sequence<Index, lanes>{});
    return a + b;
  }
}

}  // namespace gramfit
