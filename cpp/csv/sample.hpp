#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "csv/tally.hpp"
#include "csv/text_buffer.hpp"

namespace gramfit::csv {

// The first whole records of some text, split as the reader would, to work out a file's format.
class Sample {
 public:
  struct Row {
    Index offset;
    Index end;  // beyond its line end
    Index first_field;
    Index fields;  // none in a row with nothing in it
  };

  Sample(std::string_view text, char separator, Index most_rows);

  const std::vector<Row>& rows() const { return rows_; }

  // As written, with any quotes and padding.
  std::span<const std::string_view> fields(const Row& row) const {
    return std::span(fields_).subspan(row.first_field, row.fields);
  }

  // Without quotes or padding. Empty if the row is too short.
  std::string_view value(Index row, Index position) const {
    return position < rows_[row].fields ? bare(fields(rows_[row])[position]) : "";
  }

  // A letter for each field: "n" for a number or a date in digits, "w" for a word, "m" for one of
  // the `markers` of a missing value, and "-" if it is empty.
  std::string shape(const Row& row, std::span<const std::string> markers) const;

  Tally tally(Index position, Index first_row, Index most_rows) const;

 private:
  TextBuffer text_;
  std::vector<Row> rows_;
  std::vector<std::string_view> fields_;
};

}  // namespace gramfit::csv
