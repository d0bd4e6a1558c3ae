#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "rolling/chunk.hpp"

namespace gramfit::rolling {

// Fits the window that ends with each row. It takes the parts in their order, and holds only what
// later windows need. No bit of a result depends on later rows, or on how rows are cut into parts.
class RollingFit {
 public:
  // The design must outlive it.
  RollingFit(const WindowDesign& design, const Window& window, Index threads);

  // Longer parts give each of many interleaved groups more rows at a time.
  Index least_rows() const;

  // Writes `WindowDesign::result_count` numbers for each row.
  void add(DesignRows& rows, Job& job, double* results);

 private:
  // The rows that a part has of one group.
  struct Run {
    Index group;
    std::span<const std::int32_t> places;
  };

  void number_groups(DesignRows& rows);
  std::vector<Run> sort_by_group(const std::vector<std::int32_t>& groups);
  void fit_chunks(Index count, const ChunkWork& work, Job& job);
  void remember(const Run& run, const DesignRows& rows);
  void count_bytes(Index more);

  const WindowDesign& design_;
  Window window_;
  Index threads_;
  Index sum_bytes_;  // of one ChunkSums
  Index bytes_ = 0;
  LevelTable groups_;
  std::vector<History> histories_;
  std::vector<std::int32_t> counts_;  // for each group; zeros between parts
  std::vector<std::int32_t> places_;
  std::vector<Chunk> chunks_;
  Merger<DoubleDouble> merge_;
};

}  // namespace gramfit::rolling
