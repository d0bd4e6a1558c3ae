#pragma once

#include <vector>

#include "accumulate/moments.hpp"
#include "solve/layout.hpp"

namespace gramfit {

// The cross-products of a design, in an arrangement's order. Each slope and response is measured
// from its `origin`.
struct CrossProducts {
  CrossProducts(const Moments& moments, const Arrangement& arrangement,
                const std::vector<double>& origin);

  // Each level's weighted means.
  DoubleDoubleMatrix means() const;

  // Measures each row from its level's centre. `gram` is then complete, and `level_sums` become
  // the sums about the centres.
  void centre(const DoubleDoubleMatrix& centres, bool centres_are_means);

  Index size;
  DoubleDoubleSymmetric gram;
  DoubleDoubleMatrix level_sums;
  std::vector<DoubleDouble> level_weights;
};

// The shift where the levels make up for it, which they do for a column without factors, else 0.
std::vector<double> choose_origin(const Moments& moments, const Arrangement& arrangement);

}  // namespace gramfit
