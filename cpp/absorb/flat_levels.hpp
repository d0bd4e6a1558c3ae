// One group's absorbed sums as flat arrays, to the last bit, for files and pickles.
#pragma once

#include <string>

#include "absorb/absorbed_sums.hpp"

namespace gramfit {

// One factor. Those of the terms have no sums or tallies.
struct FlatLevels {
  std::vector<std::vector<std::string>> labels;  // of each column that it crosses
  LevelCodes codes;                              // if several: by level, then by column
  std::vector<double> sums;                      // by level and dense column: high and low
  std::vector<std::uint64_t> tallies;            // by level
};

struct FlatPairs {
  std::vector<std::uint32_t> lengths;  // each major level's count of pairs
  LevelCodes codes;
  std::vector<std::uint32_t> rows;
  std::vector<double> values;  // by pair and value: high and low
};

struct FlatAbsorbed {
  std::vector<FlatLevels> factors;
  std::vector<FlatPairs> pairings;
};

FlatAbsorbed flatten(const AbsorbedSums& sums, const Plan& plan, const Schedule& schedule);

// They may come from a damaged file: unless all is consistent with the group's count of `rows`,
// throws DataError. Tallies of clusters that the plan does not have are left out.
AbsorbedSums restore(const FlatAbsorbed& flat, const Plan& plan, Index rows);

}  // namespace gramfit
