#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "estimate/solutions.hpp"

namespace gramfit {

// Every group's fit, in the order of the groups in the sums.
struct GroupTable {
  GroupTable(const Solutions& solutions, const Schedule& schedule);

  StoredFits fits;
  std::vector<double> observations;
  std::vector<double> sse;
  std::vector<double> df;  // of tests, or 0 without residual degrees of freedom
  Index singletons = 0;    // in all the groups that have a model
  std::vector<Index> with_other_baseline;
  std::map<Index, std::string> faults;  // why a group has no model

  // For each coefficient:
  std::vector<double> errors;
  std::vector<std::int32_t> name_codes;
  LevelTable names;
};

}  // namespace gramfit
