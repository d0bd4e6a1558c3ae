#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "csv/text_buffer.hpp"

namespace gramfit::csv {

// The first whole records of some text, split as the reader would, for working out a file's format.
class Sample {
 public:
  struct Row {
    std::vector<std::string_view> fields;  // as written; none in a row with nothing in it
    Index offset;
    Index end;
  };

  Sample(std::string_view text, char separator, Index most_rows);

  const std::vector<Row>& rows() const { return rows_; }

  // The fields of one column that are not empty, without quotes or padding. If `words_only`,
  // those that are not numbers under either decimal mark.
  std::vector<std::string_view> column(Index position, bool words_only) const;

  // How many fields are numbers only with a decimal point, and only with a decimal comma.
  std::pair<Index, Index> decimal_votes() const;

 private:
  TextBuffer text_;
  std::vector<Row> rows_;
};

}  // namespace gramfit::csv
