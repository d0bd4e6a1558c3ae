// How to read one file. The sniffer works it out from the file's head and the user's options.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "csv/dates.hpp"
#include "csv/field.hpp"
#include "csv/numbers.hpp"
#include "csv/table_end.hpp"

namespace gramfit::csv {

// The longest record, in bytes.
inline constexpr Index longest_record = Index{16} << 20;
inline constexpr Index most_fields = 1'000'000;

enum class Kind : std::uint8_t { number, text, boolean, date };
enum class Role : std::uint8_t { number, level, verbatim };

// A column in use. Kinds and roles are those of the plan's inputs.
struct ColumnFormat {
  std::string name;
  Index position = 0;
  Kind kind = Kind::number;
  Role role = Role::number;
  NumberFormat numbers = {};
  std::string unit = {};    // a currency or a unit, which its numbers may have
  bool needs_unit = false;  // whether they must, unless they are 0
  DateFormat dates = {};
  // For a text column whose head has few words, which may yet prove strays among numbers.
  std::string doubtful_word = {};
  Index doubtful_line = 0;  // 0 if unknown
  // If set, a word among levels that are numbers or booleans is an error that names this file.
  std::optional<std::string> strict_in = {};
  // If set, puts labels into one Unicode form. Those whose bytes all lie below `first_unstable`
  // are in that form already.
  std::function<void(std::span<std::string* const>)> normalize = {};
  unsigned char first_unstable = 0x80;
};

// What stands for a missing value. An empty field always does.
struct MissingFormat {
  MissingFormat(std::vector<std::string> in_values, std::vector<std::string> in_text, bool protect)
      : values(std::move(in_values)), texts(std::move(in_text)), quotes_protect_text(protect) {
    for (const std::string& word : values) {
      if (const auto number = parse_number(word, NumberFormat{".,", "", false}))
        numbers.push_back(*number);
    }
  }

  std::vector<std::string> values;  // outside text columns, in any letter case
  std::vector<double> numbers;      // those of them that are numbers, such as -999
  std::vector<std::string> texts;
  bool quotes_protect_text;
};

struct Format {
  std::string name;  // of the file
  char separator;
  Index fields;
  Index first_line;
  std::vector<ColumnFormat> columns;
  MissingFormat missing;
  TableEnd end = {};

  std::string place(Index line) const { return name + ", line " + std::to_string(line); }
};

}  // namespace gramfit::csv
