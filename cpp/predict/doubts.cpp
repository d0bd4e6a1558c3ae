#include "predict/doubts.hpp"

#include <algorithm>
#include <cmath>

namespace gramfit {
namespace {

// What the effects' errors may add to a column's residual on the earlier ones. They are found to
// within rounding noise as a weighted norm, which leaves room for more in rows of little weight.
double doubt_of_effects(const Design& design, Index slope) {
  double size = 0;
  for (Index k = 0; k <= slope; ++k) {
    size += std::abs(design.factorization.eliminator()[slope].high[k]) * design.columns[k].norm;
  }
  return 128 * rounding_noise * size;
}

}  // namespace

Doubts::Doubts(const Design& design, const Plan& plan) : design_(design) {
  const Index rows =
      std::llround(design.observations / (plan.frequency_weights ? design.mean_weight : 1));
  for (Index rank = design.level_count(); rank != rows && first_exact_ < design.slope_count();) {
    rank += design.factorization.keeps(first_exact_++) ? 1 : 0;
  }
}

double Doubts::of(Index slope) const {
  const double doubt = design_.factorization.doubt(slope);
  if (design_.absorption) return doubt + doubt_of_effects(design_, slope);
  if (!is_exact(slope)) return doubt;
  // The sums' errors can hide a residual as large as their square root, which is what the doubt
  // allows for. To an exact dependence they add only themselves, times the condition number.
  const double growth = static_cast<double>(design_.rank) * design_.condition();
  return doubt * std::min(1.0, 256 * rounding_noise * growth);
}

}  // namespace gramfit
