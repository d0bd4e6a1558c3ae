#include "ridge/level_sums.hpp"

#include <utility>

namespace gramfit {

LevelSums::LevelSums(const Design& design, DoubleDoubleSymmetric centred)
    : arrangement(*design.arrangement),
      weights(design.level_weights),
      means(design.means),
      within(std::move(centred)) {
  for (Index j = 0; j < arrangement.slope_count(); ++j)
    tolerances.push_back(rounding_noise * design.columns[j].norm);
}

DoubleDouble LevelSums::sse(ConstDoubleDoubleRow slopes, std::span<const DoubleDouble> effects,
                            Index position) const {
  const Index count = arrangement.slope_count();
  const NormalEquations equations(within, count);
  DoubleDoubleMatrix work = equations.start(position);
  for (Index j = 0; j < count; ++j) work[0].set(j, slopes[j]);
  DoubleDouble sum = equations.squares(work, position);
  for (Index level = 0; level < means.rows(); ++level) {
    if (weights[level].high == 0) continue;
    const DoubleDouble error =
        means[level][position] - dot(work[0], means[level], count) - effects[level];
    sum = sum + (weights[level] * error * error);
  }
  return sum;
}

}  // namespace gramfit
