#include "csv/values.hpp"

#include <bit>
#include <cmath>
#include <limits>

#include "columns/errors.hpp"
#include "columns/levels.hpp"
#include "csv/amounts.hpp"

namespace gramfit::csv {
namespace {

std::optional<double> parse_boolean(std::string_view text) {
  if (same_letters(text, "true") || same_letters(text, "t") || text == "1") return 1;
  if (same_letters(text, "false") || same_letters(text, "f") || text == "0") return 0;
  return {};
}

// For text without a value: whether that is because it has two.
bool is_ambiguous(std::string_view text, const ColumnFormat& column) {
  if (column.kind == Kind::date) {
    return std::ranges::any_of(column.dates.rivals, [=](const std::string& pattern) {
      return parse_date(text, pattern).has_value();
    });
  }
  return column.kind == Kind::number && !column.numbers.is_settled && parse_number(text, '.') &&
         parse_number(text, ',');
}

// Whole numbers keep every digit, so that long identifiers stay distinct.
std::string label_of_number(std::string_view text, double value) {
  if (std::abs(value) < 0x1p53) return number_label(value);
  take_sign(text);
  const std::size_t last = text.find_last_not_of('0');
  if (text.find('.') == last) text = text.substr(0, last);
  if (!std::ranges::all_of(text, is_digit)) return number_label(value);
  return std::string(value < 0 ? "-" : "").append(text.substr(text.find_first_not_of('0')));
}

}  // namespace

bool is_utf8(std::string_view text) {
  for (std::size_t at = 0; at < text.size();) {
    const auto lead = static_cast<unsigned char>(text[at++]);
    const int length = std::countl_one(lead);
    if (length == 0) continue;
    if (length == 1 || length > 4 || at + length - 1 > text.size()) return false;
    unsigned code = lead & (0x7fU >> static_cast<unsigned>(length));
    for (int i = 1; i < length; ++i) {
      const auto byte = static_cast<unsigned char>(text[at++]);
      if (std::countl_one(byte) != 1) return false;
      code = (code << 6U) | (byte & 0x3fU);
    }
    const unsigned least = length == 2 ? 0x80 : 1U << static_cast<unsigned>((5 * length) - 4);
    if (code < least || code > 0x10ffff || (code >= 0xd800 && code < 0xe000)) return false;
  }
  return true;
}

std::optional<double> value_of(std::string_view field, const ColumnFormat& column,
                               const MissingFormat& missing) {
  constexpr double no_value = std::numeric_limits<double>::quiet_NaN();
  const std::string_view text = bare(field);
  if (text.empty() || is_among(text, missing.values)) return no_value;
  if (column.kind == Kind::date) return parse_date(text, column.dates);
  if (column.kind == Kind::boolean) return parse_boolean(text);
  const auto value = parse_number(text, column.numbers);
  if (value && std::ranges::count(missing.numbers, *value) > 0) return no_value;
  if (value || column.unit.empty()) return column.needs_unit && value != 0 ? std::nullopt : value;
  const auto quantity = quantity_in(text);
  return quantity && quantity->unit == column.unit ? parse_number(quantity->figure, column.numbers)
                                                   : std::nullopt;
}

Label label_of(std::string_view field, const ColumnFormat& column, const MissingFormat& markers) {
  using enum Label::State;
  std::string text = text_of(field);
  if (!is_utf8(text)) return {bad};
  if (column.role == Role::verbatim) return {text.empty() ? missing : present, std::move(text)};
  if (column.kind == Kind::text) {
    const bool is_protected = markers.quotes_protect_text && is_quoted(trim(field));
    const bool is_listed = std::ranges::count(markers.texts, text) > 0;
    return {text.empty() || (is_listed && !is_protected) ? missing : present, std::move(text)};
  }
  if (const auto value = value_of(field, column, markers)) {
    if (std::isnan(*value)) return {missing};
    return {present, label_of_number(bare(field), *value)};
  }
  return {is_ambiguous(bare(field), column) ? bad : word, std::move(text)};
}

std::string explain(std::string_view field, const ColumnFormat& column) {
  std::string_view text = bare(field);
  if (!is_utf8(text)) return "is not UTF-8. Give the file's encoding, such as encoding='cp1252'.";
  const bool is_amount =
      column.kind == Kind::number && amount_in(text).likeness != Amount::Likeness::none;
  const auto quantity = is_amount ? quantity_in(text) : std::nullopt;
  if (quantity && quantity->unit == column.unit) {
    text = quantity->figure;
  } else if (quantity || (column.needs_unit && parse_number(text, column.numbers))) {
    return (column.unit.empty() ? "is not a plain number"
                                : "is not an amount in " + quote(column.unit)) +
           ", as the others are" +
           ". Give the whole column one unit, or none. If it is a category, put it in C().";
  } else if (is_amount && (text.starts_with('<') || text.starts_with('>') ||
                           text.starts_with("≤") || text.starts_with("≥"))) {
    return "is a bound, not a value. Replace it with a number that you choose, or list it in "
           "na_values to drop its row.";
  }
  if (is_ambiguous(text, column)) {
    return column.kind == Kind::date ? "could have its day and month either way round. Give "
                                       "date_format, such as '%d/%m/%Y' or '%m/%d/%Y'."
                                     : "could have a decimal mark or a thousands separator. Give "
                                       "decimal='.' or decimal=','.";
  }
  const std::string remedy =
      "If it marks a missing value, list it in na_values. If the column is a category, put it in "
      "C().";
  if (column.kind == Kind::boolean) return "is neither true nor false. " + remedy;
  if (column.kind == Kind::date) {
    return "is not a date like the others. Check it, or give date_format. " + remedy;
  }
  const char other = column.numbers.decimals == "." ? ',' : '.';
  if (parse_number(text, other, column.numbers.thousands)) {
    return "does not suit the decimal mark " + quote(column.numbers.decimals) +
           ". If the file's mark is '" + other + "', give decimal='" + other + "'.";
  }
  if (std::ranges::any_of(text, is_digit)) {
    return "is not a plain number, such as -1234.5, with no unit or symbol. Remove those from the "
           "column. " +
           remedy;
  }
  return "is not a number. " + remedy;
}

}  // namespace gramfit::csv
