#include "ridge/level_sums.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "solve/cross_products.hpp"
#include "validation/reduced_rows.hpp"

namespace gramfit {

LevelSums::LevelSums(const Design& design, DoubleDoubleSymmetric centred)
    : arrangement(*design.arrangement),
      weights(design.level_weights),
      means(design.means),
      within(std::move(centred)) {
  for (Index j = 0; j < arrangement.slope_count(); ++j)
    tolerances.push_back(rounding_noise * design.columns[j].norm);
}

LevelSums::LevelSums(const Moments& moments, const Arrangement& arranged,
                     const std::vector<double>& origin, const Schedule& schedule)
    : arrangement(arranged) {
  CrossProducts products(moments, arrangement, origin);
  means = products.means();
  products.centre(means, schedule);
  weights = std::move(products.level_weights);
  within = std::move(products.gram);
  for (Index j = 0; j < arrangement.slope_count(); ++j)
    tolerances.push_back(rounding_noise * products.norms[j]);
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

std::vector<LevelSums::Spread> LevelSums::spreads(const std::vector<double>& origin) const {
  const DoubleDouble total = std::accumulate(weights.begin(), weights.end(), DoubleDouble{});
  std::vector<Spread> result(arrangement.places.size());
  const auto set = [&](Index column, double squares, double mean) {
    result[column] = {squares, standard_scale(squares, total.high, mean)};
  };
  DoubleDoubleMatrix centre(1, within.size());
  for (Index level = 0; level < means.rows(); ++level) {
    const DoubleDouble share = weights[level] / total;
    add_scaled(centre[0], share, means[level], 0, within.size());
    set(arrangement.level_columns[level], (share * (total - weights[level])).high, share.high);
  }
  for (Index j = 0; j < arrangement.slope_count(); ++j) {
    double squares = std::max(within[j].high[j], 0.0);
    for (Index level = 0; level < means.rows(); ++level) {
      const double gap = (means[level][j] - centre[0][j]).high;
      squares += weights[level].high * gap * gap;
    }
    set(arrangement.slope_columns[j], squares, origin[j] + centre[0].high[j]);
  }
  return result;
}

}  // namespace gramfit
