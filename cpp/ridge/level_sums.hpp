#pragma once

#include <span>
#include <vector>

#include "solve/normal_equations.hpp"
#include "solve/solution.hpp"

namespace gramfit {

// The sums of some rows as an arrangement that has levels splits them: each level's weight and
// means, and the cross-products within the levels.
struct LevelSums {
  LevelSums(const Design& design, DoubleDoubleSymmetric centred);

  // The squared errors of a fit to the response at this position, as `Solution` holds one.
  DoubleDouble sse(ConstDoubleDoubleRow slopes, std::span<const DoubleDouble> effects,
                   Index position) const;

  const Arrangement& arrangement;
  std::vector<DoubleDouble> weights;
  DoubleDoubleMatrix means;
  DoubleDoubleSymmetric within{0};
  std::vector<double> tolerances;  // for redundancy, of each slope once it has a penalty
};

}  // namespace gramfit
