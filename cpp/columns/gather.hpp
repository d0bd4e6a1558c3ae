#pragma once

#include <span>
#include <vector>

#include "columns/batch.hpp"
#include "kernels/pack.hpp"

namespace gramfit {

// Number columns, grouped into runs that lie side by side in memory, as in a C-order matrix.
class Gatherer {
 public:
  void add(const NumberColumn& column);
  void clear() { runs_.clear(); }

  // Writes rows [first, first + count) of every column, and zeros up to the padding.
  // True if all that it wrote is finite.
  bool gather(Index first, Index count, Destination to) const;

  // Appends an address in each cache line of those rows, for prefetching.
  void list_lines(Index first, Index count, std::vector<const std::byte*>& lines) const;

 private:
  struct Run {
    NumberColumn first;
    Index width;
  };
  std::vector<Run> runs_;
};

}  // namespace gramfit
