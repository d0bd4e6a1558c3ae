// The fast paths from decimal text to the nearest double. Each gives the correctly rounded value
// or declines. They read up to a `margin` around the field.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <string_view>

#include "csv/field.hpp"
#include "kernels/byte_masks.hpp"

namespace gramfit::csv {
namespace decimal {

// Between these, 19 digits times the power of ten are a normal double.
inline constexpr Index least_exponent = -307;
inline constexpr Index greatest_exponent = 288;

// A power of ten, rounded down: fraction · 2^exponent, with the fraction's top bit set.
struct Power {
  std::uint64_t fraction;
  std::int64_t exponent;
};

inline constexpr auto powers = [] {
  std::array<Power, greatest_exponent - least_exponent + 1> table{};
  for (const int step : {1, -1}) {
    // 104 bits in two halves, which leaves room to multiply and divide by ten.
    constexpr unsigned half = 52;
    constexpr std::uint64_t base = std::uint64_t{1} << half;
    std::uint64_t high = base / 2;
    std::uint64_t low = 0;
    std::int64_t exponent = -63;
    for (Index power = 0; power >= least_exponent && power <= greatest_exponent; power += step) {
      table[power - least_exponent] = {(high << (64 - half)) | (low >> (2 * half - 64)), exponent};
      const std::uint64_t factor = step > 0 ? 10 : 16;
      high = (high * factor) + (low * factor / base);
      low = low * factor % base;
      if (step < 0) {
        low = ((high % 10 * base) + low) / 10;
        high /= 10;
        exponent -= 4;
      }
      for (; high >= base; high /= 2, ++exponent) low = ((high % 2 * base) + low) / 2;
    }
  }
  return table;
}();

// Ten to the power of 0 to 15, and then their negatives.
inline constexpr auto divisors = [] {
  std::array<double, 32> table{1};
  for (std::size_t i = 1; i < 16; ++i) table[i] = 10 * table[i - 1];
  for (std::size_t i = 0; i < 16; ++i) table[i + 16] = -table[i];
  return table;
}();

// A mask of the last `count` bytes, for -16 to 32.
inline Bytes16 last_bytes(Index count) {
  alignas(64) static constexpr auto ramp = [] {
    std::array<std::uint8_t, 64> bytes{};
    for (std::size_t i = 32; i < bytes.size(); ++i) bytes[i] = 0xff;
    return bytes;
  }();
  return load<Bytes16>(ramp.data() + 16 + count);
}

// Among the `length` bytes before `end`, the first that passes `test`, or else `length`.
template <Index Vectors, typename Test>
Index find_first(const char* end, Index length, Test test) {
  std::uint64_t bits = 1;
  for (Index back = 16; back <= 16 * Vectors; back += 16) {
    bits = (bits << 16U) | top_bits(test(load<Bytes16>(end - back)));
  }
  return std::countr_zero(bits >> static_cast<unsigned>((16 * Vectors) - length));
}

struct Digits {
  std::uint64_t value;
  Index decimals;
};

// Reads the `length` bytes before `end` as digits with at most one point. The digits before the
// point come from a second load, one byte earlier, which closes the gap.
template <Index Vectors>
[[gnu::always_inline]] inline bool read_digits(const char* end, Index length, char point,
                                               Digits& digits) {
  const Index whole = find_first<Vectors>(
      end, length, [=](Bytes16 bytes) { return bytes == static_cast<std::uint8_t>(point); });
  const auto points = static_cast<Index>(whole < length);
  const Index count = length - points;
  digits.decimals = count - whole;
  const auto values = [&](Index skipped) {
    const char* from = end - skipped - 16;
    const Bytes16 after = last_bytes(digits.decimals - skipped);
    const Bytes16 joined = (load<Bytes16>(from) & after) | (load<Bytes16>(from - points) & ~after);
    return (joined ^ '0') & last_bytes(count - skipped);
  };
  const Bytes16 low = values(0);
  digits.value = digits_value(low);
  if constexpr (Vectors == 2) {
    const Bytes16 high = values(16);
    const std::uint64_t leading = digits_value(high);
    if (!are_digits(high) || leading >= 1000) return false;
    digits.value += leading * 10'000'000'000'000'000;
  }
  return are_digits(low) && count > 0;
}

// The truncated product with the power of ten falls short by under two units. If both ends of that
// range round to one double, so does the true value. It is the first step of Eisel and Lemire's
// method, with the rounding left to the processor.
inline bool scale(std::uint64_t digits, Index exponent, double& value) {
  if (exponent < least_exponent || exponent > greatest_exponent) return false;
  if (digits == 0) {
    value = 0;
    return true;
  }
  const Power power = powers[exponent - least_exponent];
  const int zeros = std::countl_zero(digits);
  const auto product = static_cast<std::int64_t>(
      (static_cast<__uint128_t>(digits << static_cast<unsigned>(zeros)) * power.fraction) >> 65U);
  const auto rounded = std::bit_cast<std::uint64_t>(static_cast<double>(product));
  const auto shift = static_cast<std::uint64_t>(power.exponent + 65 - zeros);
  value = std::bit_cast<double>(rounded + (shift << 52U));
  return rounded == std::bit_cast<std::uint64_t>(static_cast<double>(product + 2));
}

}  // namespace decimal

// An optional minus and up to 16 bytes of digits and a point. Both sides of the division are
// exact, or else it is by 1, so there is a single rounding.
[[gnu::always_inline]] inline bool read_short_decimal(std::string_view field, char point,
                                                      double& value) {
  const char* begin = field.data();
  const auto minus = static_cast<Index>(*begin == '-');
  const Index length = std::ssize(field) - minus;
  decimal::Digits digits;
  if (static_cast<std::size_t>(length) > 16 ||
      !decimal::read_digits<1>(begin + field.size(), length, point, digits)) {
    return false;
  }
  value = static_cast<double>(static_cast<std::int64_t>(digits.value)) /
          decimal::divisors[digits.decimals + (16 * minus)];
  return true;
}

// Up to 19 significant digits, with either sign and an exponent.
[[gnu::always_inline]] inline bool read_long_decimal(std::string_view field, char point,
                                                     double& value) {
  const char* begin = field.data();
  const char* end = begin + field.size();
  const auto sign_length = [](char byte) { return static_cast<Index>(((byte - '+') & ~2) == 0); };
  Index length = std::ssize(field) - sign_length(*begin);
  if (static_cast<std::size_t>(length) > 32) return false;

  Index exponent = 0;
  const Index tail = std::min<Index>(length, 5);
  const Index exponent_length =
      tail - decimal::find_first<1>(end, tail, [](Bytes16 bytes) { return (bytes | 0x20) == 'e'; });
  if (exponent_length > 0) {
    const char* sign = end - exponent_length + 1;
    const char* digit = sign + sign_length(*sign);
    if (digit >= end) return false;
    for (; digit < end; ++digit) {
      if (!is_digit(*digit)) return false;
      exponent = (10 * exponent) + (*digit - '0');
    }
    exponent *= 1 - (2 * static_cast<Index>(*sign == '-'));
    end -= exponent_length;
    length -= exponent_length;
  }

  decimal::Digits digits;
  if (!decimal::read_digits<2>(end, length, point, digits) ||
      !decimal::scale(digits.value, exponent - digits.decimals, value)) {
    return false;
  }
  value = std::bit_cast<double>(std::bit_cast<std::uint64_t>(value) |
                                (static_cast<std::uint64_t>(*begin == '-') << 63U));
  return true;
}

}  // namespace gramfit::csv
