#pragma once

#include <cmath>

#include "estimate/solutions.hpp"
#include "run/ranges.hpp"

namespace gramfit {

// Up to this rank, scores are reduced at once. Wider ones wait until they are saved.
inline constexpr Index most_rank_reduced_at_once = 1000;

inline void scale(SparseRows& rows, double factor) {
  for (SparseRow& row : rows) {
    for (Entry& entry : row) entry.value = entry.value * DoubleDouble{factor};
  }
}

// `make(group, solution, schedule)` gives the Scores of each group that has a model.
template <typename Make>
GroupScores score_each_group(const Solutions& solutions, const Schedule& schedule, Make&& make) {
  GroupScores result{std::vector<std::shared_ptr<const Scores>>(solutions.size())};
  const Schedule inner = solutions.size() <= range_length ? schedule : Schedule{};
  run_ranges(solutions.size(), schedule, [&](Index first, Index last) {
    for (Index group = first; group < last; ++group) {
      if (const Solution* solution = solutions.find(group)) {
        result.list[group] = make(group, *solution, inner);
      }
    }
  });
  return result;
}

}  // namespace gramfit
