#pragma once

#include <algorithm>
#include <numeric>
#include <vector>

#include "columns/batch.hpp"

namespace gramfit {

// Each code's place among a factor's levels, the baseline first, from its offsets in any term.
inline std::vector<Index> level_ranks(const std::vector<Index>& offsets) {
  std::vector<Index> codes(offsets.size());
  std::iota(codes.begin(), codes.end(), 0);
  std::ranges::sort(codes, {}, [&](Index code) { return offsets[code]; });
  std::vector<Index> ranks(offsets.size());
  for (Index rank = 0; rank < std::ssize(codes); ++rank) ranks[codes[rank]] = rank;
  return ranks;
}

}  // namespace gramfit
