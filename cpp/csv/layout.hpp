// How a file is laid out: its separator, its names, and where its rows start.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "csv/byte_stream.hpp"
#include "csv/options.hpp"
#include "csv/sample.hpp"

namespace gramfit::csv {

// A file's UTF-8 text, which can be looked at before it is read.
struct Content {
  struct Head {
    std::string text;
    bool is_whole;  // the file ends here, and the text has been given a last line end
  };

  Head head(Index offset, Index size) const;

  std::string name;
  bool rereadable;
  // The text from an offset on, fetched in chunks of at most so many bytes, and not used up.
  std::function<std::unique_ptr<ByteStream>(Index offset, Index chunk_bytes)> look;
};

struct Layout {
  char separator;
  std::vector<std::string> names;  // one for each field; empty where the header gives none
  Index offset;                    // of the first row
  Index first_line;
  Sample sample;
  Index first_sample_row;
  std::optional<std::string> rows;  // the text from `offset` on, if the file was read whole
  bool is_sampled_whole;
  TableEnd end;
  std::string above;  // the lines that are passed over above the header, other than comments
  std::string below;  // and those just below it
};

// Throws DataError if the file holds no table.
Layout find_layout(const Content& content, const Options& options);

// The number of the line, from 1, in which an offset lies.
Index line_at(std::string_view text, Index offset);

}  // namespace gramfit::csv
