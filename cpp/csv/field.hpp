#pragma once

#include <algorithm>
#include <span>
#include <string>
#include <string_view>

#include "columns/batch.hpp"

namespace gramfit::csv {

// Vector loads may reach this far before and after any text or field.
inline constexpr Index margin = 128;

// As a separator, this stands for any run of spaces and tabs.
inline constexpr char blanks = ' ';

inline bool is_line_end(char byte) { return byte == '\n' || byte == '\r'; }
inline bool is_digit(char byte) { return byte >= '0' && byte <= '9'; }
inline bool is_padding(char byte) { return byte == ' ' || byte == '\t'; }

inline char lower_case(char byte) {
  return byte >= 'A' && byte <= 'Z' ? static_cast<char>(byte + ('a' - 'A')) : byte;
}

inline bool same_letters(std::string_view left, std::string_view right) {
  return std::ranges::equal(left, right, {}, lower_case, lower_case);
}

// In any letter case. The word "." also stands for Stata's and SAS's missing values, .a to .z.
inline bool is_among(std::string_view text, std::span<const std::string> words) {
  const bool is_lettered = text.size() == 2 && text[0] == '.' && lower_case(text[1]) >= 'a' &&
                           lower_case(text[1]) <= 'z';
  return std::ranges::any_of(words, [=](std::string_view word) {
    return same_letters(word, text) || (is_lettered && word == ".");
  });
}

// Removes the prefix, if the text has it.
inline bool take(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

inline std::string_view trim(std::string_view field) {
  while (!field.empty() && is_padding(field.front())) field.remove_prefix(1);
  while (!field.empty() && is_padding(field.back())) field.remove_suffix(1);
  return field;
}

inline bool is_quoted(std::string_view trimmed) {
  return trimmed.size() >= 2 && trimmed.front() == '"' && trimmed.back() == '"';
}

// A field without its quotes and without padding on either side of them.
inline std::string_view bare(std::string_view field) {
  field = trim(field);
  return is_quoted(field) ? trim(field.substr(1, field.size() - 2)) : field;
}

// The text that a field stands for. Padding inside quotes is part of it.
inline std::string text_of(std::string_view field) {
  field = trim(field);
  if (!is_quoted(field)) return std::string(field);
  std::string text;
  for (std::size_t i = 1; i + 1 < field.size(); ++i) {
    text += field[i];
    if (field[i] == '"' && field[i + 1] == '"') ++i;
  }
  return text;
}

}  // namespace gramfit::csv
