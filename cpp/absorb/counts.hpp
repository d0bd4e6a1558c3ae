#pragma once

#include "absorb/singletons.hpp"

namespace gramfit {

// What the absorbed effects take from the degrees of freedom, once singletons are left out.
struct EffectCounts {
  EffectCounts(const AbsorbedSums& sums, const PairTables& tables, const Singletons& singletons);

  std::vector<Index> levels;  // of each factor

  // All the levels, less one for each connected component of the two largest factors, and one for
  // each further factor.
  Index parameters = 0;

  // How many fewer those would be without the factors that are nested in a column of clusters.
  Index nested_parameters = 0;
};

}  // namespace gramfit
