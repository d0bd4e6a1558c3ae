// The usual spellings of dates, and the choice between day first and month first.
#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "csv/dates.hpp"
#include "csv/options.hpp"

namespace gramfit::csv {

using Texts = std::span<const std::string_view>;

// The format when nothing shows the order of day and month. A date that depends on it is refused.
const DateFormat& usual_date_format();

// Every spelling that makes a word a date.
DateFormat any_date_format(const Options& options);

// Whether numbers such as 20240131 follow the user's date_format.
bool are_in_given_format(Texts values, const Options& options);

// The format, if some of a column's words settle it, as 25/01/2024 does.
std::optional<DateFormat> infer_date_format(Texts words, const Options& options);

}  // namespace gramfit::csv
