#pragma once

#include <memory>
#include <string>
#include <vector>

#include "columns/source.hpp"
#include "csv/block.hpp"
#include "csv/byte_stream.hpp"
#include "csv/format.hpp"

namespace gramfit::csv {

// Reads `block_bytes` at a time and cuts at the last record's end; the rest starts the next block.
// The stream starts at the first row, on line `format.first_line`.
class TextSource final : public Source {
 public:
  TextSource(std::unique_ptr<ByteStream> stream, Format format, Index block_bytes);

  std::unique_ptr<Part> next(Index least_rows) override;
  bool exhausted() const { return stream_ == nullptr && rest_.empty(); }

 private:
  // The whole records at the start of a block.
  struct Cut {
    Index size = 0;
    Index lines = 0;
    Index records = 0;
  };

  std::shared_ptr<BlockMemory> idle_memory();
  void fill(TextBuffer& text, Index count);
  void extend(Cut& cut, std::string_view text) const;
  [[noreturn]] void refuse_open_record(std::string_view record) const;

  std::unique_ptr<ByteStream> stream_;  // null once it has ended
  std::shared_ptr<const Format> format_;
  Index block_bytes_;
  Index line_;
  Index consumed_ = 0;
  std::string rest_;
  std::vector<std::shared_ptr<BlockMemory>> memories_;
};

}  // namespace gramfit::csv
