// Numbers that are written with a unit, a currency or some other mark.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace gramfit::csv {

struct Amount {
  enum class Likeness : std::uint8_t {
    none,
    possible,  // a whole number and a word, such as "36 months": a label if it has few values
    certain,   // such as $5, 12%, (300), <0.5, 21.5°C and 80 sq ft
  };
  Likeness likeness = Likeness::none;
  std::string_view unit = {};
};

// Takes text that is not a plain number. Labels such as 4G, 2BR and 1st are like no amount.
Amount amount_in(std::string_view text);

// An amount as a plain number and what stands around it: "($3.00)" is −3.00 and "$".
struct Quantity {
  std::string figure;
  std::string unit;
};

// Nothing if there is no unit, or if it changes the number, as in "<0.5" and "1.5D+03".
std::optional<Quantity> quantity_in(std::string_view text);

// What a table has in place of a figure that it lacks or withholds, such as -, .., (D) and [x].
bool is_placeholder(std::string_view word);

// Whether a word is a known unit, bare or in brackets. One letter may as well be a placeholder, and
// is only `possible`, as is anything else in brackets.
Amount::Likeness likeness_to_unit(std::string_view word);

// Whether a quantity's unit has a currency in it, as $, R$ and €/m² do.
bool is_money(std::string_view unit);

}  // namespace gramfit::csv
