#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "columns/key_table.hpp"
#include "columns/levels.hpp"
#include "columns/source.hpp"
#include "csv/dates.hpp"

namespace gramfit::csv {

// The words of a tally, other than markers of missing values. The counts are of distinct words.
struct WordCounts {
  Index distinct = 0;
  std::string first;
  bool are_booleans = false;  // true or false, or else both T and F, in any letter case
  Index dates = 0;
  Index amounts = 0;  // numbers with a unit or a currency
  Index amount_rows = 0;
  Index others = 0;  // neither amounts nor a spreadsheet's errors
  Index other_rows = 0;
  std::string unit;  // the commonest among the amounts, if those outnumber the plain numbers
};

// What some values of a column are, as evidence of its kind and its decimal mark.
struct Tally {
  Index numbers = 0;
  Index points = 0;  // numbers only with a decimal point, such as 1.5 and 1,234,567
  Index commas = 0;
  Index points_in_doubt = 0;  // numbers under either mark, such as 1.234
  Index commas_in_doubt = 0;
  Index formatted = 0;       // numbers that no code would look like, such as 2,5 and −2.5
  bool holds_money = false;  // the numbers are without a currency that they were written with
  KeyTable<std::size_t> distinct_numbers;  // by the hash of their spelling
  LevelTable words;
  std::vector<Index> word_counts;

  // Takes a value without quotes or padding.
  void add(std::string_view text, Index count = 1);
  void merge(const Tally& other);
  // The same values without this unit, to show their decimal mark.
  Tally without(std::string_view unit) const;
  WordCounts count_words(std::span<const std::string> markers, const DateFormat& dates) const;
};

// Decodes a source's next part and tallies its first column, which holds labels. False at the end.
bool tally_next_part(Source& source, Tally& tally);

}  // namespace gramfit::csv
