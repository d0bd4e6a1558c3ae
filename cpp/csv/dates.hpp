#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace gramfit::csv {

// Patterns use strptime's %Y %y %m %d %j %b %B %a %A %H %I %M %S %f %p %z and %%, with English
// names. A pattern without a time of day takes an optional one, with an optional zone.
struct DateFormat {
  std::vector<std::string> patterns;  // the first that matches is right
  std::vector<std::string> rivals;    // tried next; those that match must agree
};

// Days since 1970, in UTC if the text has a zone.
std::optional<double> parse_date(std::string_view text, std::string_view pattern);
std::optional<double> parse_date(std::string_view text, const DateFormat& format);

// Whether the text is a time with a zone or an offset from UTC.
bool has_zone(std::string_view text, const DateFormat& format);

}  // namespace gramfit::csv
