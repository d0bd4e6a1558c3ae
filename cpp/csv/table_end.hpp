// Where a table ends, if that is before its file does.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "csv/byte_stream.hpp"

namespace gramfit::csv {

// Notes under a table are looked for in so many bytes at the end of the file.
inline constexpr Index longest_footer = 16 << 10;

struct TableEnd {
  // The text of the rows, from the first on, without what follows them.
  std::unique_ptr<ByteStream> apply(std::unique_ptr<ByteStream> rows) const;

  std::optional<Index> most_rows;
  char separator = ',';
  std::string typical;  // the shape of the rows, as in Sample::shape; empty to look for no notes
  std::vector<std::string> markers;
  std::shared_ptr<std::string> footer;  // gets the notes that are passed over
};

}  // namespace gramfit::csv
