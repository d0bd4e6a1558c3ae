#pragma once

#include <span>
#include <utility>
#include <vector>

#include "solve/factorization.hpp"
#include "solve/layout.hpp"

namespace gramfit {

// Slopes or levels, each with its value in a row.
using RowValues = std::span<const std::pair<Index, double>>;

// G⁻¹ itself. A row that sets few of many slopes then gets its variance from those alone, where
// whitening would touch them all. It squares the condition, so unless that is small a root of
// G⁻¹ is kept instead, and a row takes one row of that for each slope that it sets.
class ExplicitInverse {
 public:
  // `condition` is as in `Design`, and must allow double precision.
  ExplicitInverse(const Factorization& factorization, const Arrangement& arrangement,
                  const DoubleDoubleMatrix& level_means, double condition,
                  const Schedule& schedule);

  // cᵀG⁻¹c, where c is a row's slopes less the means of its levels, which lie in one block and
  // start with its indicator.
  double form(RowValues slopes, RowValues levels) const;

  // The same for a row of a design whose only level, if any, is the intercept.
  double form(RowValues slopes) const;

 private:
  double form_by_root(RowValues slopes, RowValues levels) const;

  bool is_root_;
  Matrix matrix_;       // the inverse, or an upper triangle that times its transpose is the inverse
  Matrix times_means_;  // by level
  Matrix mean_forms_;   // of each level with those of its block, as far as itself
};

}  // namespace gramfit
