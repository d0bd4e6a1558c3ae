#include "output/csv_writer.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <string_view>
#include <vector>

#include "columns/label_list.hpp"

namespace gramfit {
namespace {

bool is_unsigned_number(std::string_view text) {
  const auto is_digits = [](std::string_view digits, std::string_view allowed) {
    return digits.find_first_not_of(allowed) == std::string_view::npos;
  };
  const std::size_t mark = text.find_first_of("eE");
  if (mark == std::string_view::npos) return is_digits(text, "0123456789.,");
  std::string_view exponent = text.substr(mark + 1);
  if (exponent.starts_with('+') || exponent.starts_with('-')) exponent.remove_prefix(1);
  return mark > 0 && is_digits(text.substr(0, mark), "0123456789.,") &&
         is_digits(exponent, "0123456789");
}

bool is_formula(std::string_view text) {
  const std::size_t start = text.find_first_not_of(" \t\r\n");
  if (start == std::string_view::npos) return false;
  const char first = text[start];
  return first == '=' || first == '@' ||
         ((first == '+' || first == '-') && !is_unsigned_number(text.substr(start + 1)));
}

void append_label(std::string_view label, std::string& out) {
  // Any of these may be the separator where the file is opened. Bare, "NA" reads as missing.
  const auto is_special = [](char c) {
    return c == ',' || c == ';' || c == '\t' || c == '"' || c == '\r' || c == '\n';
  };
  const bool quoted = label.empty() || label == "NA" || label.front() == ' ' ||
                      label.back() == ' ' || std::ranges::any_of(label, is_special);
  if (quoted) out += '"';
  if (is_formula(label)) out += '\'';
  if (!quoted) {
    out += label;
    return;
  }
  for (const char character : label) out.append(character == '"' ? 2 : 1, character);
  out += '"';
}

void append_number(double value, std::string& out) {
  if (std::isnan(value)) return;
  std::array<char, 32> text{};
  const char* end = std::to_chars(text.data(), text.data() + text.size(), value).ptr;
  const std::string_view spelt(text.data(), end - text.data());
  out += spelt;
  // Readers that guess a type from the first rows would take whole numbers for integers.
  if (std::ranges::all_of(spelt, [](char c) { return c != '.' && c <= '9'; })) out += ".0";
}

}  // namespace

std::string format_csv(const Batch& batch, char separator) {
  std::vector<std::vector<double>> numbers(batch.columns.size());
  for (std::size_t j = 0; j < numbers.size(); ++j) {
    if (const auto* column = std::get_if<NumberColumn>(&batch.columns[j])) {
      numbers[j].resize(batch.rows);
      read_numbers(*column, 0, batch.rows, numbers[j].data());
    }
  }
  std::string out;
  out.reserve(20 * batch.rows * numbers.size());
  for (Index row = 0; row < batch.rows; ++row) {
    const std::size_t line_start = out.size();
    for (std::size_t j = 0; j < numbers.size(); ++j) {
      if (j > 0) out += separator;
      if (const auto* levels = std::get_if<LevelColumn>(&batch.columns[j]); levels == nullptr) {
        append_number(numbers[j][row], out);
      } else if (levels->codes[row] >= 0) {
        append_label((*levels->labels)[levels->codes[row]], out);
      }
    }
    // Readers skip a blank line, which would shift every later row.
    if (out.size() == line_start) out += "NaN";
    out += '\n';
  }
  return out;
}

}  // namespace gramfit
