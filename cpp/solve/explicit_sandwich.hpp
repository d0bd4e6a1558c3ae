#pragma once

#include <vector>

#include "solve/meat.hpp"

namespace gramfit {

// The robust covariances of the slopes and the levels' effects: to `Meat::ratios` what
// `ExplicitInverse` is to whitening. Each slope and level is scaled to a classical variance of 1.
class ExplicitSandwich {
 public:
  ExplicitSandwich(const Design& design, const Meat& meat, const Schedule& schedule);

  // The robust variance of a row over its classical `variance`. It is negative if too much cancels.
  // The row is given as to `ExplicitInverse::form`.
  double ratio(RowValues slopes, RowValues levels, double variance) const;

 private:
  struct Scale {
    double length;  // when whitened
    double size;    // what the rounding errors of its covariances are relative to
  };

  std::vector<Scale> slope_scales_;
  std::vector<Scale> level_scales_;
  Matrix slopes_;  // with the slopes
  Matrix levels_;  // with the slopes
  Matrix blocks_;  // of each level with those of its block, as far as itself
};

}  // namespace gramfit
