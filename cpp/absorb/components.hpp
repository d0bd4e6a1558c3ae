// Two factors' levels are connected if a chain of rows leads from one to the other. Each connected
// component can move a constant from one factor's effects to the other's.
#pragma once

#include "absorb/singletons.hpp"

namespace gramfit {

// The component of each level of two factors, as a number that its members share.
struct Components {
  Index major;
  Index minor;
  LevelCodes of_major;
  LevelCodes of_minor;
};

// For each pair of absorbed factors that has several components.
std::vector<Components> find_components(const AbsorbedShape& shape, const PairTables& tables);

// Among the rows that are not singletons.
Index count_components(const PairTable& table, const Singletons& singletons);

}  // namespace gramfit
