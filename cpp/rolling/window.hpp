#pragma once

#include <algorithm>
#include <cmath>
#include <limits>

#include "kernels/simd.hpp"

namespace gramfit::rolling {

// Which rows are in the fit that ends with a row, and how much each counts.
//
// A group's rows are cut into chunks. The windows that end in one chunk share some whole chunks
// before it. Each adds a suffix of the rows before those, and a prefix of the chunk's own rows.
// No row is ever subtracted, so one that has left the window leaves no rounding behind.
struct Window {
  static constexpr Index expanding = std::numeric_limits<Index>::max();
  static constexpr Index longest_chunk = 32;

  bool expands() const { return length == expanding; }
  Index chunk_rows() const { return std::min(length, longest_chunk); }
  Index shared_chunks() const { return expands() ? expanding : (length / chunk_rows()) - 1; }

  // Before the shared chunks, in the first window that ends in a chunk. Not if it expands.
  Index suffix_rows() const { return length - 1 - (shared_chunks() * chunk_rows()); }

  // How many of a group's last rows a later window may have to read.
  Index remembered_rows() const { return (expands() ? 0 : length) + chunk_rows(); }

  // What is left of a row's weight after so many more rows.
  double decay(Index age) const {
    return std::isinf(half_life) ? 1 : std::exp2(-static_cast<double>(age) / half_life);
  }

  Index length = expanding;
  double half_life = std::numeric_limits<double>::infinity();
  Index min_rows = 1;
};

}  // namespace gramfit::rolling
