// What one field means, in whatever way it is spelt, and why not if it means nothing.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "columns/errors.hpp"
#include "csv/format.hpp"

namespace gramfit::csv {

bool is_utf8(std::string_view text);

// The field as a number, NaN if it is missing, or nothing if it is not of the column's kind.
std::optional<double> value_of(std::string_view field, const ColumnFormat& column,
                               const MissingFormat& missing);

struct Label {
  enum class State : std::uint8_t { present, word, missing, bad };  // a word among values
  State state;
  std::string text = {};
};

// Levels that were taken for numbers or booleans have turned out to be text.
struct CodesAreText : DataError {
  CodesAreText(const ColumnFormat& format, std::string_view word)
      : DataError(quote(word)), file(format.strict_in.value_or("")), column(format.name) {}

  std::string file;
  std::string column;
};

Label label_of(std::string_view field, const ColumnFormat& column, const MissingFormat& markers);

// What is wrong with a field that has no value or a bad label, and what to do: "is not ...".
std::string explain(std::string_view field, const ColumnFormat& column);

}  // namespace gramfit::csv
