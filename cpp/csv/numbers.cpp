#include "csv/numbers.hpp"

#include <array>
#include <charconv>
#include <limits>

#include "csv/field.hpp"

#ifdef GRAMFIT_FAST_FLOAT
#include <fast_float/fast_float.h>
using fast_float::from_chars;
#else
using std::from_chars;
#endif

namespace gramfit::csv {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();

std::string_view take_digits(std::string_view& text) {
  const std::string_view digits(text.begin(), std::ranges::find_if_not(text, is_digit));
  text.remove_prefix(digits.size());
  return digits;
}

std::string_view group_mark(std::string_view text, char decimal) {
  // The last three are the no-break space, its narrow form and the typographic apostrophe.
  const std::array<std::string_view, 6> marks = {
      decimal == ',' ? "." : ",", " ", "'", "\xc2\xa0", "\xe2\x80\xaf", "\xe2\x80\x99"};
  const auto found = std::ranges::find_if(marks, [=](auto mark) { return text.starts_with(mark); });
  return found == marks.end() ? marks.front() : *found;
}

// Appends the groups that follow the first digits: threes, or twos and then a three as in India.
bool take_groups(std::string_view& text, std::string_view mark, std::string& digits) {
  if (!text.starts_with(mark)) return true;
  if (digits.empty() || digits.size() > 3 || digits.front() == '0') return false;
  std::string_view group;
  while (take(text, mark)) {
    const std::size_t previous = group.size();
    group = take_digits(text);
    if (group.size() > 3 || group.size() < std::max<std::size_t>(2, previous)) return false;
    digits += group;
  }
  return group.size() == 3;
}

}  // namespace

bool take_sign(std::string_view& text) {
  // Typesetting and word processors turn a minus into any of these.
  constexpr std::array<std::string_view, 7> minuses = {"-", "−", "–", "‐", "‑", "‒", "－"};
  if (text.empty() || is_digit(text.front()) || take(text, "+")) return false;
  return std::ranges::any_of(minuses, [&](std::string_view minus) { return take(text, minus); });
}

bool is_plain_number(std::string_view text) {
  take(text, "-");
  std::size_t digits = take_digits(text).size();
  if (take(text, ".")) digits += take_digits(text).size();
  return digits > 0 && text.empty();
}

std::optional<double> parse_number(std::string_view text, char decimal,
                                   std::string_view thousands) {
  const double sign = take_sign(text) ? -1 : 1;
  if (same_letters(text, "inf") || same_letters(text, "infinity")) return sign * infinity;

  std::string digits(take_digits(text));
  if (!take_groups(text, thousands.empty() ? group_mark(text, decimal) : thousands, digits)) {
    return {};
  }
  Index exponent = 0;
  if (take(text, {&decimal, 1})) {
    const std::string_view fraction = take_digits(text);
    digits += fraction;
    exponent = -std::ssize(fraction);
  }
  if (digits.empty()) return {};
  if (take(text, "e") || take(text, "E")) {
    const bool is_negative = take_sign(text);
    const std::string_view power = take_digits(text);
    if (power.empty()) return {};
    constexpr Index beyond_any_line = 1'000'000'000;
    Index size = 0;
    for (const char digit : power) size = std::min((10 * size) + (digit - '0'), beyond_any_line);
    exponent += is_negative ? -size : size;
  }
  if (!text.empty()) return {};

  digits.erase(0, std::min(digits.find_first_not_of('0'), digits.size() - 1));
  const bool is_large = std::ssize(digits) + exponent > 0;
  digits += 'e';
  digits += std::to_string(exponent);
  double value = 0;
  if (from_chars(digits.data(), digits.data() + digits.size(), value).ec != std::errc{}) {
    value = is_large ? infinity : 0;
  }
  return sign * value;
}

std::optional<double> parse_number(std::string_view text, const NumberFormat& format) {
  const auto value = parse_number(text, format.decimals.front(), format.thousands);
  const bool allows_both = format.decimals.size() > 1;
  if (!allows_both && (format.is_settled || text.find(',') == std::string_view::npos)) return value;
  const auto with_comma = parse_number(text, ',', format.thousands);
  if (value && with_comma && *value != *with_comma) return {};
  return value || !allows_both ? value : with_comma;
}

}  // namespace gramfit::csv
