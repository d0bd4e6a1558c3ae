// Absorbing effects is centring with more than one mean: each column is measured from its own fit
// to the absorbed levels. The slopes then come from an ordinary solve without an intercept.
#pragma once

#include "absorb/components.hpp"
#include "absorb/counts.hpp"
#include "absorb/projection.hpp"
#include "solve/solution.hpp"

namespace gramfit {

// What absorbing found. Lists by column follow the design's arrangement.
struct Absorption {
  std::shared_ptr<const AbsorbedSums> sums;
  ColumnEffects effects;  // of each column, measured from its origin
  std::vector<Components> components;
  EffectCounts counts;

  std::vector<std::vector<bool>> emptied;  // see `Singletons`
  Index singletons;
  double singleton_log_weight;
  std::vector<DoubleDouble> total_squares;  // of each response about its mean, without singletons
};

// Turns `gram`, the design's cross-products about its origin, into those within the levels. Sets
// the design's absorption, and its columns' spreads, and takes singletons from its observations.
void absorb(Design& design, const std::shared_ptr<const AbsorbedSums>& sums, const Moments& moments,
            DoubleDoubleSymmetric& gram, const Schedule& schedule);

// What each level of a factor adds to the fit. The first factor's include the constant.
std::vector<double> fitted_effects(const Solution& solution, const Absorption& absorption,
                                   Index factor);

}  // namespace gramfit
