#pragma once

#include <vector>

#include "accumulate/sums.hpp"
#include "solve/layout.hpp"

namespace gramfit {

// The cross-products of a design, in an arrangement's order. Each slope and response is measured
// from its `origin`.
struct CrossProducts {
  CrossProducts(const Sums& sums, const Arrangement& arrangement,
                const std::vector<double>& origin);

  // Each level's weighted means.
  WideMatrix means() const;

  // Measures each row from its level's centre. `gram` is then complete, and `level_sums` become
  // the sums about the centres.
  void centre(const WideMatrix& centres, bool centres_are_means);

  Index size;
  WideSymmetric gram;
  WideMatrix level_sums;
  std::vector<Wide> level_weights;
};

// The shift where the levels make up for it, which they do for a column without factors, else 0.
std::vector<double> choose_origin(const Sums& sums, const Arrangement& arrangement);

}  // namespace gramfit
