#pragma once

#include <span>
#include <utility>
#include <vector>

#include "solve/factorization.hpp"

namespace gramfit {

// G⁻¹ itself. A row that sets few of many slopes then gets its variance from those alone, where
// whitening would touch them all. It squares the condition, so unless that is small a root of
// G⁻¹ is kept instead, and a row takes one row of that for each slope that it sets.
class ExplicitInverse {
 public:
  // `condition` is as in `Design`, and must allow double precision.
  ExplicitInverse(const Factorization& factorization, const DoubleDoubleMatrix& level_means,
                  double condition, const Schedule& schedule);

  // cᵀG⁻¹c, where c is a row's pairs of slope and value, less the means of its level, if any.
  double form(std::span<const std::pair<Index, double>> row, Index level) const;

 private:
  double form_by_root(std::span<const std::pair<Index, double>> row, Index level) const;

  bool is_root_;
  Matrix matrix_;       // the inverse, or an upper triangle that times its transpose is the inverse
  Matrix times_means_;  // by level
  std::vector<double> mean_forms_;  // by level
};

}  // namespace gramfit
