#pragma once

#include <optional>
#include <string>

#include "csv/format.hpp"

namespace gramfit::csv {

// The user's options for text, already checked. What is not given is inferred from the text.
struct Options {
  std::optional<char> separator = {};
  std::optional<char> decimal = {};
  std::string thousands = {};
  std::optional<bool> header = {};
  std::optional<Index> skip_rows = {};
  std::optional<std::string> date_format = {};
  std::optional<Index> most_rows = {};
  MissingFormat missing = {
      {"NA", "N/A", "NaN", "-NaN", "null", "None", "#N/A", "\\N", "?", "."}, {"NA"}, true};
};

}  // namespace gramfit::csv
