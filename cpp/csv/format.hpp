// How to read one file. Python works it out from the file's head and the user's options.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "csv/dates.hpp"
#include "csv/field.hpp"
#include "csv/numbers.hpp"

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
  DateFormat dates = {};
  // For a text column whose head has only this word, which may yet prove a stray among numbers.
  std::string doubtful_word = {};
  Index doubtful_line = 0;
};

struct Format {
  std::string name;  // of the file
  char separator = ',';
  Index fields = 1;
  Index first_line = 1;
  std::vector<ColumnFormat> columns = {};
  NumberFormat numbers = {};
  // Missing in any letter case, outside text columns. An empty field always is.
  std::vector<std::string> missing_values = {};
  std::vector<double> missing_numbers = {};  // those of them that are numbers, such as -999
  std::vector<std::string> missing_texts = {};
  bool quotes_protect_text = true;  // from being missing, unless it is empty

  std::string place(Index line) const { return name + ", line " + std::to_string(line); }
};

}  // namespace gramfit::csv
