#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "columns/levels.hpp"
#include "csv/decimal.hpp"
#include "csv/format.hpp"
#include "csv/splitter.hpp"

namespace gramfit::csv {

// Converts one column of a block, a strip at a time. Its memory is reused from block to block.
class ColumnReader {
 public:
  void start(const ColumnFormat& column, const MissingFormat& missing, Index most_rows);

  // Appends the records' values. Returns how many were good before the first that was not.
  Index read(const Splitter& splitter, std::span<const Record> records);

  Column view() const;

  // Whether the labels are several numbers and fewer words.
  bool is_mostly_numbers() const;

 private:
  // A short field and its level's code, to spare most fields the table of spellings.
  struct Recent {
    std::array<std::uint64_t, 4> bytes = {};
    std::int32_t length = -1;
    std::int32_t code = -1;
  };
  static constexpr std::int32_t bad_code = -2;
  static constexpr unsigned recent_bits = 9;

  Index read_numbers(Fields fields, std::span<const Record> records, double* out);
  Index read_declined(Fields fields, std::span<const Record> records, double* out);
  Index read_values(Fields fields, std::span<const Record> records, double* out);
  Index read_levels(Fields fields, std::span<const Record> records);
  std::int32_t code_of(std::string_view field);
  void normalize_new_labels();

  const ColumnFormat* column_ = nullptr;
  const MissingFormat* missing_ = nullptr;
  Index rows_ = 0;

  std::vector<double> values_;
  char point_ = '.';
  DecimalStyle style_;
  bool has_padding_ = false;
  bool has_quotes_ = false;

  std::vector<std::int32_t> codes_;
  bool takes_integers_ = false;  // whether a plain whole number is its own label
  LabelList labels_;
  std::vector<std::string> new_labels_;  // of the strip at hand
  LevelTable spellings_;
  std::vector<std::int32_t> code_of_spelling_;
  std::vector<Recent> recent_;
};

}  // namespace gramfit::csv
