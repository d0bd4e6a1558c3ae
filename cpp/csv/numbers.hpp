#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace gramfit::csv {

struct NumberFormat {
  // The decimal marks that the file may use: one, or both if it has given no sign of which.
  std::string decimals = ".";
  // Between groups of digits. Empty allows spaces, apostrophes, and the point or comma.
  std::string thousands;
  // False if 1,234 could have a decimal comma although `decimals` lacks it.
  bool is_settled = true;
};

// Removes any sign. True for a minus.
bool take_sign(std::string_view& text);

// Whether the text is just digits, with an optional minus and an optional point among them.
bool is_plain_number(std::string_view text);

// Any spelling of a number or an infinity with this decimal mark, rounded as Python's float does.
std::optional<double> parse_number(std::string_view text, char decimal,
                                   std::string_view thousands = {});

// Nothing if the text is no number, or if its value depends on a mark that is not settled.
std::optional<double> parse_number(std::string_view text, const NumberFormat& format);

}  // namespace gramfit::csv
