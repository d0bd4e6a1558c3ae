#pragma once

#include <span>
#include <utility>
#include <vector>

#include "solve/factorization.hpp"

namespace gramfit {

// G⁻¹ itself. A row that sets few of many slopes then gets its variance from those alone, where
// whitening would touch them all. It squares the condition, so it is for well-conditioned designs.
class ExplicitInverse {
 public:
  static constexpr double most_condition = 300;

  ExplicitInverse(const Factorization& factorization, const DoubleDoubleMatrix& level_means,
                  const Schedule& schedule);

  // cᵀG⁻¹c, where c is a row's pairs of slope and value, less the means of its level, if any.
  double form(std::span<const std::pair<Index, double>> row, Index level) const;

 private:
  Matrix inverse_;
  Matrix times_means_;              // by level
  std::vector<double> mean_forms_;  // by level
};

}  // namespace gramfit
