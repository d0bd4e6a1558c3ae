#include "csv/amounts.hpp"

#include <algorithm>
#include <ranges>

#include "csv/field.hpp"
#include "csv/numbers.hpp"

namespace gramfit::csv {
namespace {

// Each list has a space between its entries.
constexpr std::string_view currencies = "$ € £ ¥ ₹ ₩ ₽ ₺ ₪ ¢ USD EUR GBP CHF JPY CAD AUD kr zł";
constexpr std::string_view openers = "( ' <= >= < > ~ ≤ ≥ ± =\" =";
constexpr std::string_view other_spaces = "\xc2\xa0 \xe2\x80\xaf \xe2\x80\x89";
constexpr std::string_view unit_signs = "% ‰ ° ℃ ℉ ² ³ µ μ Ω";
constexpr std::string_view units =
    "mm cm km nm ft yd mi mg kg mcg ug ng lb lbs oz ml mL dl dL cl cc gal ms ns sec min hr hrs "
    "mph kph kmh rpm bpm Hz kHz MHz GHz kW MW Wh kWh MWh mV kV mA mAh kJ kcal hp Nm Pa hPa kPa MPa "
    "psi bar mbar mmHg dB ppm ppb mol mmol m2 m3 km2 cm2 cm3 ft2 sqft sqm ha kB KB MB GB TB kbps "
    "Mbps inches feet miles meters metres grams pounds acres";
// Against a number, as in 5m or 12L, these are as often part of a label.
constexpr std::string_view letter_units = "m g t l L s h k K M V W A J N C F in";
constexpr std::size_t longest_unit = 16;

template <typename Test>
bool any_entry(std::string_view list, Test test) {
  return std::ranges::any_of(std::views::split(list, ' '), [&](auto entry) {
    return test(std::string_view(entry.begin(), entry.end()));
  });
}

bool is_listed(std::string_view text, std::string_view list) {
  return any_entry(list, [=](std::string_view entry) { return entry == text; });
}

bool take_any(std::string_view& text, std::string_view list) {
  return any_entry(list, [&](std::string_view entry) { return take(text, entry); });
}

bool take_space(std::string_view& text) { return take(text, " ") || take_any(text, other_spaces); }
bool is_capital(char byte) { return byte >= 'A' && byte <= 'Z'; }
bool is_letter(char byte) { return lower_case(byte) >= 'a' && lower_case(byte) <= 'z'; }

// Up to two capitals may name the country, as in US$.
bool take_currency(std::string_view& text) {
  for (std::size_t capitals = 0; capitals <= 2 && capitals < text.size(); ++capitals) {
    std::string_view rest = text.substr(capitals);
    if (take_any(rest, currencies)) {
      // USD5 and kr5 may well be codes.
      const bool is_word = is_letter(text[capitals]);
      if (take_space(rest) ? is_word && capitals > 0 : is_word) return false;
      text = rest;
      return true;
    }
    if (!is_capital(text[capitals])) break;
  }
  return false;
}

// Digits, and any mark of decimals or thousands that a digit follows.
std::string_view take_figure(std::string_view& text) {
  const std::string_view whole = text;
  while (true) {
    std::string_view rest = text;
    if (!take_any(rest, ". , '")) take_space(rest);
    if (rest.empty() || !is_digit(rest.front())) return whole.substr(0, whole.size() - text.size());
    text = rest.substr(1);
  }
}

// Such as km/h, mg/L and sq ft, but not N/A or M/F.
bool is_compound_unit(std::string_view unit) {
  if (unit.starts_with("sq") || unit.starts_with("cu ") || unit.starts_with("fl ")) {
    const std::string_view base = unit.substr(unit.find_last_of(" .") + 1);
    if (is_listed(base, units) || is_listed(base, letter_units)) return true;
  }
  const std::string_view first = unit.substr(0, unit.find('/'));
  return first.size() + 1 < unit.size() && !is_digit(unit[first.size() + 1]) &&
         (is_listed(first, units) || is_listed(first, "m g l L U IU mEq"));
}

// Not the ordinals 1° and 2°, which a few values cannot tell from angles.
bool has_unit_sign(std::string_view unit) {
  return unit != "°" && unit.find_first_of("-+0123456789") == std::string_view::npos &&
         (!unit.starts_with('%') || unit.size() == 1) && any_entry(unit_signs, [=](auto sign) {
           return unit.find(sign) != std::string_view::npos;
         });
}

// Fortran writes 1.5D+03.
bool is_fortran_exponent(std::string_view text) {
  return take_any(text, "D+ D- d+ d-") && !text.empty() && std::ranges::all_of(text, is_digit);
}

bool take_brackets(std::string_view& text) {
  const bool has_both = (text.starts_with('(') && text.ends_with(')')) ||
                        (text.starts_with('[') && text.ends_with(']'));
  if (has_both) text = text.substr(1, text.size() - 2);
  return has_both;
}

}  // namespace

Amount amount_in(std::string_view text) {
  using enum Amount::Likeness;
  take_sign(text);
  const bool has_opener = take_any(text, openers);
  if (has_opener) take_space(text);
  const bool has_currency = take_currency(text);
  if (has_currency) take(text, "(");
  take_sign(text);
  const std::string_view figure = take_figure(text);
  if (figure.empty()) return {};
  if (has_opener || has_currency) take_any(text, ") \"");
  if (text.empty()) return {has_opener || has_currency ? certain : none};

  const bool is_spaced = take_space(text);
  if (text.empty() || text.size() > longest_unit) return {};
  if (text == "-" || is_listed(text, currencies) || is_listed(text, units) ||
      is_compound_unit(text) || has_unit_sign(text)) {
    return {certain, text};
  }
  const bool is_letter_unit = is_listed(text, letter_units) || text == "°";
  const bool is_word = std::ranges::all_of(text, [](char byte) {
    return is_letter(byte) || byte == '/' || byte == ' ' || static_cast<unsigned char>(byte) > 0x7f;
  });
  const bool is_fraction = std::ranges::count(figure, '.') + std::ranges::count(figure, ',') == 1;
  if (is_fraction && ((is_word && text.size() <= 4) || is_fortran_exponent(text))) {
    return {certain, text};
  }
  if (is_letter_unit && is_spaced && !is_capital(text.front())) return {certain, text};
  return {is_letter_unit || (is_word && (is_spaced || is_fraction)) ? possible : none, text};
}

bool is_placeholder(std::string_view word) {
  if (take_brackets(word)) {
    return is_listed(word, "NA N/A na n/a n.a.") ||
           (word.size() == 1 && is_letter(word[0]) && !is_listed(word, letter_units));
  }
  // Longer runs of dashes underline a header.
  if (word.starts_with("--")) return false;
  take_sign(word);
  return word.find_first_not_of(".:*") == std::string_view::npos;
}

Amount::Likeness likeness_to_unit(std::string_view word) {
  using enum Amount::Likeness;
  const bool has_brackets = take_brackets(word);
  if (amount_in("1 " + std::string(word)).likeness != certain)
    return has_brackets ? possible : none;
  return is_listed(word, letter_units) ? possible : certain;
}

bool is_money(std::string_view unit) {
  return any_entry(currencies,
                   [=](auto currency) { return unit.find(currency) != std::string_view::npos; });
}

std::optional<Quantity> quantity_in(std::string_view text) {
  Quantity found;
  Index minuses = 0;
  Index depth = 0;
  while (!text.empty()) {
    const bool has_fraction = text.size() > 1 && text[0] == '.' && is_digit(text[1]) &&
                              (found.unit.empty() || !is_letter(found.unit.back()));
    if (found.figure.empty() && (is_digit(text[0]) || has_fraction)) {
      found.figure = take_figure(text);
    } else if (found.figure.empty() && (take_sign(text) || (take(text, "(") && ++depth > 0))) {
      ++minuses;
    } else if (depth > 0 && take(text, ")")) {
      --depth;
    } else if (!text.empty() && !take_space(text)) {
      found.unit += text[0];
      text.remove_prefix(1);
    }
  }
  const std::string_view unit = found.unit;
  const auto is_in_unit = [&](std::string_view mark) {
    return unit.find(mark) != std::string_view::npos;
  };
  const bool has_digit =
      unit.substr(0, unit.size() - 1).find_first_of("0123456789") != std::string_view::npos;
  if (unit.empty() || has_digit || depth != 0 || minuses > 1 ||
      any_entry("< > ~ ≤ ≥ ± = ' \" + - − –", is_in_unit))
    return {};
  if (found.figure.empty()) {
    // Accountants write a dash for nothing.
    return minuses == 1 ? std::optional(Quantity{"0", found.unit}) : std::nullopt;
  }
  if (minuses == 1) found.figure.insert(found.figure.begin(), '-');
  return found;
}

}  // namespace gramfit::csv
