// Arithmetic that reads the same in double and in double-double, so that a method is written once.
// A Number is a Value or a Double<Value>, and a Value is a double or a Vector.
#pragma once

#include <type_traits>

#include "kernels/double_double.hpp"

namespace gramfit::rolling {

template <typename Value>
[[gnu::always_inline]] inline Value rounded(Value number) {
  return number;
}
template <typename Value>
[[gnu::always_inline]] inline Value rounded(Double<Value> number) {
  return number.high;
}

template <typename Number>
using ValueOf = decltype(rounded(Number{}));

template <typename Number>
inline constexpr bool is_extended = !std::is_same_v<Number, ValueOf<Number>>;

template <typename Number>
[[gnu::always_inline]] inline Number constant(double value) {
  return Number{broadcast<ValueOf<Number>>(value)};
}

template <typename Number>
[[gnu::always_inline]] inline Number narrowed(Double<ValueOf<Number>> number) {
  if constexpr (is_extended<Number>) {
    return number;
  } else {
    return number.high;
  }
}

template <typename Mask, typename Number>
[[gnu::always_inline]] inline Number either(Mask mask, Number if_set, Number if_not) {
  if constexpr (is_extended<Number>) {
    return {mask ? if_set.high : if_not.high, mask ? if_set.low : if_not.low};
  } else {
    return mask ? if_set : if_not;
  }
}

// sum + a·b
template <typename Number>
[[gnu::always_inline]] inline Number plus_product(Number sum, Number a, Number b) {
  if constexpr (is_extended<Number>) {
    return sum + loose_product(a, b);
  } else {
    return multiply_add(a, b, sum);
  }
}

// 1 / number where `mask` is set, and 0 elsewhere.
template <typename Mask, typename Number>
[[gnu::always_inline]] inline Number reciprocal_where(Mask mask, Number number) {
  const Number first{mask ? 1 / rounded(number) : ValueOf<Number>{}};
  if constexpr (is_extended<Number>) {
    return plus_product(first, first, plus_product(constant<Number>(1), -first, number));
  } else {
    return first;
  }
}

// a − b, with an error relative to the result even if the two nearly cancel.
template <typename Number>
[[gnu::always_inline]] inline Number difference(Double<ValueOf<Number>> a,
                                                Double<ValueOf<Number>> b) {
  if constexpr (is_extended<Number>) {
    return a - b;
  } else {
    return (a.high - b.high) + (a.low - b.low);
  }
}

// start + share·distance, with an error relative to the step.
template <typename Number>
[[gnu::always_inline]] inline Double<ValueOf<Number>> stepped(Double<ValueOf<Number>> start,
                                                              Number share, Number distance) {
  if constexpr (is_extended<Number>) {
    return plus_product(start, share, distance);
  } else {
    return exact_sum(start.high, multiply_add(share, distance, start.low));
  }
}

}  // namespace gramfit::rolling
