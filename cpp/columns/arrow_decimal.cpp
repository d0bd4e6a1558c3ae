#include "columns/arrow_decimal.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <memory>
#include <ranges>
#include <string>
#include <vector>

namespace gramfit {
namespace {

// One integer in two's complement, the least significant word first.
using Words = std::span<std::uint32_t>;

// Calls `visit(row, is_negative, magnitude)` for each value.
template <typename Visit>
void for_each_decimal(const ArrowColumn& column, Index first, Index count, Index width,
                      Visit visit) {
  const Index length = width / 4;
  std::vector<std::uint32_t> all(count * length);
  column.copy(first, count, width, std::as_writable_bytes(std::span(all)).data());
  for (Index row = 0; row < count; ++row) {
    const Words words = Words(all).subspan(row * length, length);
    const std::uint32_t sign = 0U - (words.back() >> 31U);
    std::uint64_t carry = sign & 1U;
    for (std::uint32_t& word : words) {
      carry += word ^ sign;
      word = static_cast<std::uint32_t>(carry);
      carry >>= 32U;
    }
    visit(row, sign != 0, words);
  }
}

bool is_zero(Words words) {
  return std::ranges::all_of(words, [](std::uint32_t word) { return word == 0; });
}

// Divides by 10, and returns the remainder.
char take_digit(Words words) {
  std::uint64_t rest = 0;
  for (std::uint32_t& word : std::views::reverse(words)) {
    rest = (rest << 32U) | word;
    word = static_cast<std::uint32_t>(rest / 10);
    rest %= 10;
  }
  return static_cast<char>('0' + rest);
}

template <typename Real>
double scaled(Words words, int scale, Real power) {
  Real value = 0;
  for (const std::uint32_t word : std::views::reverse(words)) value = (value * 0x1p32) + word;
  return static_cast<double>(scale >= 0 ? value / power : value * power);
}

}  // namespace

void decimals_to_doubles(const ArrowColumn& column, Index first, Index count, DecimalType type,
                         double* out) {
  const double power = std::pow(10.0, std::abs(type.scale));
  const long double long_power = std::pow(10.0L, std::abs(type.scale));
  for_each_decimal(column, first, count, type.width, [&](Index row, bool is_negative, Words words) {
    // Doubles round only once if they hold both the integer and the power exactly.
    const Words low = words.first(std::min<std::size_t>(words.size(), 2));
    const bool is_exact = std::abs(type.scale) <= 22 && is_zero(words.subspan(low.size())) &&
                          (low.size() == 1 || low[1] < (1U << 21U));
    const double size =
        is_exact ? scaled(low, type.scale, power) : scaled(words, type.scale, long_power);
    out[row] = is_negative ? -size : size;
  });
}

LevelBuffer spell_decimals(const ArrowColumn& column, Index first, Index count, DecimalType type) {
  const auto missing = std::make_unique<bool[]>(count);
  column.find_missing(first, count, missing.get());
  LevelBuffer levels;
  levels.codes.assign(count, -1);
  for_each_decimal(column, first, count, type.width, [&](Index row, bool is_negative, Words words) {
    if (missing[row]) return;
    std::string text(is_zero(words) ? 0 : std::max(-type.scale, 0), '0');
    for (int place = 0; place <= std::max(type.scale, 0) || !is_zero(words); ++place) {
      if (place > 0 && place == type.scale) text += '.';
      text += take_digit(words);
    }
    if (is_negative) text += '-';
    std::ranges::reverse(text);
    levels.codes[row] = levels.table.add(text);
  });
  return levels;
}

}  // namespace gramfit
