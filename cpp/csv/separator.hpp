// Choosing the separator of a text file.
#pragma once

#include <string_view>

#include "csv/header.hpp"

namespace gramfit::csv {

inline constexpr Index head_rows = 128;

// With its line end. Empty if it has none.
std::string_view first_line(std::string_view text);

// The first rows, or more of them if those hold no numbers and may all be a preamble.
SplitLines split_at(std::string_view text, char separator, const Options& options);

// The first rows, split at the separator that is given or that explains them best.
SplitLines best_split(std::string_view text, const Options& options);

}  // namespace gramfit::csv
