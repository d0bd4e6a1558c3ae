#pragma once

#include <vector>

#include "rolling/centred_sums.hpp"
#include "rolling/window.hpp"

namespace gramfit::rolling {

// The sums of one or more chunks. Those of no chunks have no means.
using ChunkSums = CentredSums<DoubleDouble>;

// The sums of a group's last `Window::shared_chunks`, at three merges a chunk however many they
// are. The chunks come in blocks of that many, and a suffix of one block joins a prefix of the
// next.
class ChunkQueue {
 public:
  // Leaves `chunk` with any value.
  void push(ChunkSums& chunk, const Window& window, Merger<DoubleDouble>& merge);

  void total(ChunkSums& out, const Window& window, Merger<DoubleDouble>& merge) const;

  Index size() const { return std::ssize(block_) + (prefix_.means.empty() ? 0 : 1); }

 private:
  // The chunks of this block so far, and from there on the suffixes of the last block.
  std::vector<ChunkSums> block_;
  ChunkSums prefix_;
  Index filled_ = 0;
};

}  // namespace gramfit::rolling
