// A summary of a file's rows, of fixed size, by which the same rows are known in another file.
// It depends on the values alone, not on the format that held them.
#pragma once

#include <array>
#include <cstdint>
#include <limits>
#include <memory>
#include <vector>

#include "columns/source.hpp"

namespace gramfit {

struct RowSketch {
  using Hash = std::uint64_t;
  static constexpr Index head_rows = 256;
  static constexpr Hash no_run = std::numeric_limits<Hash>::max();

  // Of `columns` of the batch. The first is the response. Only a part at the start of a file
  // needs `head` and `runs`, which would slow the fastest passes down if every row went into them.
  RowSketch(const Batch& batch, const std::vector<Index>& columns, bool is_at_start);
  RowSketch() { runs.fill(no_run); }

  // Adds the rows that come next.
  void append(const RowSketch& later) noexcept;

  Index rows = 0;
  Hash checksum = 0;  // of every bit of every column, whatever the order of the rows

  // The hashes below see a few columns in single precision, which survives a careless conversion.

  // The first rows, and their responses.
  std::array<Hash, head_rows> head{};
  std::array<Hash, head_rows> head_responses{};

  // The least hashes (MinHash) among the runs of rows in which the response changes 64 times.
  // Counting changes rather than rows keeps a stretch of zeros from matching one in another file.
  std::array<Hash, 8> runs{};

 private:
  void offer_run(Hash run) noexcept;
};

// The parts of `source`. Those that a pass decodes are appended to `sketch` as it lets go of them.
std::shared_ptr<Source> sketched_source(std::shared_ptr<Source> source, std::vector<Index> columns,
                                        std::shared_ptr<RowSketch> sketch);

}  // namespace gramfit
