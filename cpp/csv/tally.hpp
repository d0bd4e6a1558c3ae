#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "columns/key_table.hpp"
#include "columns/levels.hpp"
#include "columns/source.hpp"

namespace gramfit::csv {

// What some values of a column are, as evidence of its kind and its decimal mark.
struct Tally {
  Index numbers = 0;
  Index points = 0;  // numbers only with a decimal point, such as 1.5 and 1,234,567
  Index commas = 0;
  Index points_in_doubt = 0;  // numbers under either mark, such as 1.234
  Index commas_in_doubt = 0;
  KeyTable<std::size_t> distinct_numbers;  // by the hash of their spelling
  LevelTable words;
  std::vector<Index> word_counts;

  // Takes a value without quotes or padding.
  void add(std::string_view text, Index count = 1);
};

// Decodes a source's next part and tallies its first column, which holds labels. False at the end.
bool tally_next_part(Source& source, Tally& tally);

}  // namespace gramfit::csv
