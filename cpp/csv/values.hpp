// What one field means, in whatever way it is spelt, and why not if it means nothing.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "csv/format.hpp"

namespace gramfit::csv {

// The field as a number, NaN if it is missing, or nothing if it is not of the column's kind.
std::optional<double> value_of(std::string_view field, const ColumnFormat& column,
                               const MissingFormat& missing);

struct Label {
  enum class State : std::uint8_t { present, missing, bad };
  State state;
  std::string text = {};
};

Label label_of(std::string_view field, const ColumnFormat& column, const MissingFormat& markers);

// What is wrong with a field that has no value or a bad label, and what to do: "is not ...".
std::string explain(std::string_view field, const ColumnFormat& column);

}  // namespace gramfit::csv
