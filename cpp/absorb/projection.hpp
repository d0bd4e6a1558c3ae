// Takes the absorbed effects out of some columns' cross-products.
//
// For any effects F, with ρ = DᵀWZ − DᵀWD·F, the cross-products of Z − DF are ZᵀWZ − (DᵀWZ)ᵀF −
// Fᵀρ. That is evaluated in double-double, so it exceeds the within cross-products only by the
// square of F's error. F is refined until that is far under what is left of each column given all
// the others or, where nothing is left, under the noise that marks a column as redundant.
#pragma once

#include "absorb/absorbed_sums.hpp"

namespace gramfit {

// Each column's effects, for each factor. They have low parts only if the columns are so ill
// conditioned that the rounding of doubles would show in residuals and robust errors.
struct ColumnEffects {
  bool has_lows() const { return !lows.empty(); }
  DoubleDouble at(Index factor, Index level, Index column) const {
    const Index place = (level * stride) + column;
    return {highs[factor][place], has_lows() ? lows[factor][place] : 0};
  }

  Index largest = 0;  // the factor with most levels
  Index stride = 0;
  std::vector<Buffer> highs;  // by factor, and then by level and column
  std::vector<Buffer> lows;
};

// `level_sums` are DᵀWZ by factor, and `gram` goes from ZᵀWZ to the within cross-products. `norms`
// are what each column's rounding errors are relative to. Throws DataError unless it converges.
ColumnEffects project_out(const AbsorbedSums& sums, const PairTables& tables,
                          const std::vector<DoubleDoubleMatrix>& level_sums,
                          DoubleDoubleSymmetric& gram, std::span<const double> norms,
                          const Schedule& schedule);

}  // namespace gramfit
