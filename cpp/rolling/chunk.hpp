#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "rolling/chunk_queue.hpp"
#include "rolling/window_design.hpp"

namespace gramfit::rolling {

// What is kept of one group's rows from part to part.
struct History {
  Index rows = 0;
  std::vector<double> recent;  // row i of the group is at i modulo `Window::remembered_rows`
  ChunkQueue queue;
};

// A chunk of a group's rows, of which those in [first, last) are in the part at hand.
struct Chunk {
  History* history = nullptr;
  const std::int32_t* places = nullptr;  // in the part, of the group's rows after its history
  Index start = 0;                       // among the group's rows
  Index first = 0;
  Index last = 0;
  ChunkSums own;
  ChunkSums shared;  // by all the windows that end in it
};

// Works on the chunks of one part, as many at a time as a vector has lanes. No chunk's results
// depend on those beside it.
struct ChunkWork {
  // Sets `own` for the chunks that are complete.
  void sum(std::span<Chunk> chunks, Job& job) const;

  // Writes the results of the windows that end in the part.
  void fit(std::span<Chunk> chunks, Job& job) const;

  const WindowDesign& design;
  const Window& window;
  const DesignRows& rows;
  double* results;
};

}  // namespace gramfit::rolling
