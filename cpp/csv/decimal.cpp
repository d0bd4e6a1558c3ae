// Each field has a 64-bit lane, in which its last 8 bytes lie in the order written. Longer fields
// have the same lane of further vectors. A byte's place counts back from the field's end, from 0.
#include "csv/decimal.hpp"

#include <algorithm>
#include <bit>
#include <limits>

#include "kernels/double_double.hpp"

namespace gramfit::csv {
namespace {

using Doubles = VectorOf<word_lanes>::Type;

// Between these, no part of the product of 23 digits and a power of ten overflows or is subnormal.
constexpr Index greatest_exponent = 270;
constexpr std::uint64_t bad_exponent = 1'000'000'000;

// Good to 90 bits. The last entry is NaN, for every exponent beyond the others.
// NOLINTNEXTLINE(bugprone-throwing-static-initialization): arithmetic alone
const auto powers_of_ten = [] {
  std::array<DoubleDouble, (2 * greatest_exponent) + 2> table{};
  table[greatest_exponent] = {1, 0};
  for (Index i = greatest_exponent; i < 2 * greatest_exponent; ++i) {
    table[i + 1] = table[i] * DoubleDouble{10, 0};
    table[(2 * greatest_exponent) - i - 1] = DoubleDouble{1, 0} / table[i + 1];
  }
  table.back() = {std::numeric_limits<double>::quiet_NaN(), 0};
  return table;
}();

Bytes as_bytes(Words words) { return std::bit_cast<Bytes>(words); }
Words as_words(Bytes bytes) { return std::bit_cast<Words>(bytes); }

Bytes repeated(std::uint64_t byte) { return as_bytes(Words{} + (byte * 0x0101010101010101U)); }

Bytes places(Index word) { return as_bytes(Words{} + 0x0001020304050607U) + repeated(8 * word); }

// Exact below 2^52.
Doubles to_doubles(Words values) {
  return std::bit_cast<Doubles>(values | std::bit_cast<std::uint64_t>(0x1p52)) - 0x1p52;
}

Bytes above_nine(Bytes values) { return (values ^ -128) > (9 - 128); }

struct Sign {
  Bytes is_minus;
  Bytes is_present;
};

// The sign of a field too long for its words is not seen, and leaves it too long.
template <Index Count>
Sign find_sign(const std::array<Words, Count>& words, Bytes length) {
  Bytes alone{};
  for (Index k = 0; k < Count; ++k) alone |= as_bytes(words[k]) & (places(k) == length - 1);
  const Bytes first = repeat_low_byte(sum_bytes(alone));
  return {first == '-', (first == '-') | (first == '+')};
}

template <Index Count>
struct Digits {
  std::array<Doubles, Count> eights;  // the least significant first
  Bytes decimals;
  Bytes faults;
};

// A mark is the place of a field's point plus this, which is above every place. Without one it is
// 0.
constexpr std::uint64_t point_found = 32;

template <Index Count>
Bytes find_point(const std::array<Words, Count>& words, Bytes length, char point) {
  const Bytes reach = length & repeated(point == no_point ? 0 : 0xff);
  Bytes marks{};
  for (Index k = 0; k < Count; ++k) {
    const Bytes is_point = as_bytes(words[k]) == repeated(point);
    marks |= is_point & (places(k) < reach) & (places(k) + repeated(point_found));
  }
  return repeat_low_byte(sum_bytes(marks));
}

// Reads `length` bytes as digits with at most one point. The bytes before the point move up to
// close the gap. That removes one byte at most, so a second point is left to fail as a digit.
template <Index Count>
[[gnu::always_inline]] inline Digits<Count> read_digits(const std::array<Words, Count>& words,
                                                        Bytes length, Bytes mark) {
  const Bytes found = repeated(point_found);
  const Bytes has_point = (mark & found) != 0;
  const Bytes count = length + has_point;
  Digits<Count> digits = {{}, mark & (found - 1), (count < 1) | (length > repeated(8 * Count))};
  for (Index k = 0; k < Count; ++k) {
    Words moved = words[k] << 8;
    if (k + 1 < Count) moved |= words[k + 1] >> 56;
    const Bytes moves = has_point & ~(places(k) < digits.decimals);
    const Bytes joined = (as_bytes(moved) & moves) | (as_bytes(words[k]) & ~moves);
    const Bytes values = (joined ^ '0') & (places(k) < count);
    digits.faults |= above_nine(values);
    digits.eights[k] = to_doubles(eight_digits(values));
  }
  return digits;
}

// Up to 16 bytes. Both sides of the division are exact, or else it is by 1: a single rounding.
template <Index Count>
Doubles divide(const Digits<Count>& digits) {
  const auto power = [&](Index k) {
    return to_doubles(eight_digits((places(k) == digits.decimals) & 1));
  };
  if constexpr (Count == 1) {
    return digits.eights[0] / power(0);
  } else {
    return ((digits.eights[1] * 1e8) + digits.eights[0]) / ((power(1) * 1e8) + power(0));
  }
}

// The product in double-double is within 2^-80 of the truth. If both ends of that range round to
// one double, so does the true value. Otherwise it is all but a tie, and is declined.
template <Index Count>
[[gnu::always_inline]] inline Doubles scale(Digits<Count>& digits, Words exponents) {
  Double<Doubles> whole = {digits.eights[0], {}};
  if constexpr (Count > 1) {
    Doubles leading = digits.eights[1];
    if constexpr (Count > 2) {
      leading += digits.eights[2] * 1e8;
      digits.faults |= std::bit_cast<Bytes>(leading >= 1e15);
    }
    const Double<Doubles> shifted = exact_product(leading, broadcast<Doubles>(1e8));
    whole = renormalize(shifted.high, shifted.low + digits.eights[0]);
  }
  const Words entries = exponents - (as_words(digits.decimals) & 0xff) + greatest_exponent;
  Double<Doubles> power;
  for (Index lane = 0; lane < word_lanes; ++lane) {
    const DoubleDouble entry =
        powers_of_ten[std::min<std::uint64_t>(entries[lane], powers_of_ten.size() - 1)];
    power.high[lane] = entry.high;
    power.low[lane] = entry.low;
  }
  const Double<Doubles> product = loose_product(whole, power);
  const Doubles slack = product.high * 0x1p-80;
  const Doubles value = product.high + (product.low + slack);
  digits.faults |= std::bit_cast<Bytes>(value != product.high + (product.low - slack));
  return value;
}

}  // namespace

bool Decimals::read(Index count, char point, DecimalStyle style, double* out) {
  // The lanes beyond the last field repeat it.
  const Index filled = round_up(count, word_lanes);
  std::fill(spans_.data() + count, spans_.data() + filled, spans_[count - 1]);
  if (style.has_exponent) {
    take_exponents(filled);
    return style.words < 3 ? read_as<2, true>(filled, point, out)
                           : read_as<3, true>(filled, point, out);
  }
  if (style.words < 3) {
    return style.words == 1 ? read_as<1, false>(filled, point, out)
                            : read_as<2, false>(filled, point, out);
  }
  std::fill_n(exponents_.begin(), filled, 0);
  return read_as<3, true>(filled, point, out);
}

void Decimals::load_words(Index count, Index word) {
  const char* base = text_ - (8 * (word + 1));
  for (Index i = 0; i < count; i += word_lanes) {
    for (Index lane = i; lane < i + word_lanes; ++lane) {
      words_[word][lane] = load<std::uint64_t>(base + (spans_[lane] >> 8U));
    }
  }
}

// Takes off what follows an "e" in the last 5 bytes.
void Decimals::take_exponents(Index count) {
  load_words(count, 0);
  for (Index i = 0; i < count; i += word_lanes) {
    const auto tail = load<Words>(&words_[0][i]);
    const auto spans = load<Words>(&spans_[i]);
    const Bytes is_e =
        ((as_bytes(tail) | 0x20) == 'e') & (places(0) < repeat_low_byte(spans)) & (places(0) < 5);
    const Words taken = sum_bytes(is_e & (places(0) + 1));
    const Bytes span = repeat_low_byte(taken);
    const Sign sign = find_sign<1>({tail}, span - 1);
    const Bytes digit_count = span - 1 + sign.is_present;
    const Bytes values = (as_bytes(tail) ^ '0') & (places(0) < digit_count);
    // With a second "e" the span is too long, or holds the other as a digit.
    const Bytes faults = above_nine(values) | ((span > 0) & (digit_count < 1)) | (span > 5);
    const Words exponent =
        (eight_digits(values) ^ as_words(sign.is_minus)) - as_words(sign.is_minus);
    const auto is_bad = std::bit_cast<Words>(as_words(faults) != 0);
    const Words kept = taken & ~is_bad;
    store_words(&exponents_[i], exponent + (is_bad & bad_exponent));
    store_words(&spans_[i], spans - kept - (kept << 8));
  }
}

template <Index Count, bool Scaled>
bool Decimals::read_as(Index count, char point, double* out) {
  for (Index k = 0; k < Count; ++k) load_words(count, k);
  const auto words_at = [&](Index i) {
    std::array<Words, Count> words;
    for (Index k = 0; k < Count; ++k) words[k] = load<Words>(&words_[k][i]);
    return words;
  };
  // As one loop this would be too long a chain for the processor to overlap.
  constexpr Index vectors = capacity / word_lanes;
  std::array<Bytes, vectors> lengths;
  std::array<Bytes, vectors> marks;
  std::array<Words, vectors> signs;
  std::array<Digits<Count>, vectors> all_digits;
  for (Index v = 0, i = 0; i < count; ++v, i += word_lanes) {
    const Bytes length = repeat_low_byte(load<Words>(&spans_[i]));
    const Sign sign = find_sign<Count>(words_at(i), length);
    signs[v] = as_words(sign.is_minus) << 63;
    lengths[v] = length + sign.is_present;
    marks[v] = find_point<Count>(words_at(i), length, point);
  }
  for (Index v = 0, i = 0; i < count; ++v, i += word_lanes) {
    all_digits[v] = read_digits<Count>(words_at(i), lengths[v], marks[v]);
  }
  Words declined{};
  for (Index v = 0, i = 0; i < count; ++v, i += word_lanes) {
    Digits<Count> digits = all_digits[v];
    Doubles size;
    if constexpr (Scaled) {
      size = scale(digits, load<Words>(&exponents_[i]));
    } else {
      size = divide(digits);
    }
    const auto is_bad = std::bit_cast<Words>(as_words(digits.faults) != 0);
    declined |= is_bad;
    store_words(out + i, std::bit_cast<Words>(size) | signs[v] | is_bad);
  }
  std::uint64_t any = 0;
  for (Index lane = 0; lane < word_lanes; ++lane) any |= declined[lane];
  return any == 0;
}

DecimalStyle Decimals::style_of(std::string_view field) {
  const std::size_t end = std::min(field.find_first_of("eE"), field.size());
  return {static_cast<Index>((end + 7) / 8), end < field.size()};
}

}  // namespace gramfit::csv
