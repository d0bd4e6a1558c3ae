// The fast path from decimal text to the nearest double, a vector of fields at a time.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <string_view>

#include "kernels/byte_masks.hpp"

namespace gramfit::csv {

// Which numbers to expect. A wider style reads more of them, to the same bits, more slowly.
struct DecimalStyle {
  Index words = 1;  // of 8 bytes, for the sign, the digits and the point
  bool has_exponent = false;
};
inline constexpr DecimalStyle widest_style = {3, true};

// As the decimal mark, this admits whole numbers alone.
inline constexpr char no_point = 0;

// Some fields of a text that has a `margin` before it.
class Decimals {
 public:
  static constexpr Index capacity =
      248;  // not a power of two, so that the arrays share no cache sets

  explicit Decimals(const char* text) : text_(text) {}

  void set(Index index, std::string_view field) {
    const auto end = static_cast<std::uint64_t>(field.data() + field.size() - text_);
    spans_[index] = (end << 8U) | std::min<std::size_t>(field.size(), 127);
  }

  // Gives each of the first `count` fields its correctly rounded value, or NaN to decline it, and
  // says whether none was declined. It writes whole vectors, and spoils the fields.
  bool read(Index count, char point, DecimalStyle style, double* out);

  // The narrowest style for a field that the widest could read.
  static DecimalStyle style_of(std::string_view field);

 private:
  void load_words(Index count, Index word);
  void take_exponents(Index count);
  template <Index Count, bool Scaled>
  bool read_as(Index count, char point, double* out);

  template <typename Value>
  using Column = std::array<Value, capacity>;
  alignas(64) Column<std::uint64_t> spans_;  // where a field ends, and in the low byte its length
  alignas(64) std::array<Column<std::uint64_t>, widest_style.words> words_;  // from its end back
  alignas(64) Column<std::uint64_t> exponents_;
  const char* text_;
};

}  // namespace gramfit::csv
