#pragma once

#include <memory>
#include <vector>

#include "columns/source.hpp"
#include "csv/column_reader.hpp"
#include "csv/format.hpp"
#include "csv/text_buffer.hpp"

namespace gramfit::csv {

// What a block needs, handed on to a later one so that a long file touches no new pages.
struct BlockMemory {
  TextBuffer text;
  std::vector<ColumnReader> columns;
};

struct BlockPlace {
  Index first_line;
  Index records;  // blank ones included
  Index progress;
};

// Whole records of a text file. Of several faults, decoding reports the one on the earliest row.
class Block final : public Part {
 public:
  Block(std::shared_ptr<const Format> format, std::shared_ptr<BlockMemory> memory, BlockPlace place)
      : format_(std::move(format)), memory_(std::move(memory)), place_(place) {}

  const Batch& decode() override;
  std::string locate(Index row) const override;
  Index bytes() const override { return place_.progress; }

 private:
  std::string locate_byte(const char* byte) const;
  std::string keep_rows(Splitter& splitter) const;
  void refuse_late_numbers() const;

  std::shared_ptr<const Format> format_;
  std::shared_ptr<BlockMemory> memory_;
  BlockPlace place_;
  Batch batch_;
};

}  // namespace gramfit::csv
