#include "inference/dependence.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numbers>

#include "absorb/absorption.hpp"

namespace gramfit {
namespace {

// Allows for dᵀx in plain double, in rows far from the fitted ones.
constexpr double relative_slack = 0x1p-36;
constexpr double slack_of_zeros = 1e-30;

}  // namespace

LinearPredictor combined_dependences(const Solution& solution) {
  const Design& design = *solution.design;
  const Index count = design.layout->width - design.rank;
  if (count == 0 || !design.is_factored()) return {};
  const Factorization& factorization = design.factorization;
  // The residual of a redundant column is a fit of its own, of a response of zeros.
  Solution residual = solution;
  residual.adopted.clear();
  residual.slopes = DoubleDoubleMatrix(1, design.slope_count());
  const Solution without_slopes = residual;
  const DoubleDoubleRow slopes = residual.slopes[0];
  for (Index j = 0; j < design.slope_count(); ++j) {
    if (factorization.keeps(j)) continue;
    const double doubt = std::max(factorization.doubt(j), relative_slack * design.columns[j].norm);
    const double slack = std::max(doubt / std::sqrt(design.mean_weight), slack_of_zeros);
    // Irrational weights keep breaches by whole numbers from cancelling.
    const double weight =
        1 / (1 + std::fmod(std::sqrt(static_cast<double>(j) + std::numbers::pi), 1));
    for (Index k = 0; k <= j; ++k) {
      slopes.add(k, factorization.eliminator()[j][k] *
                        DoubleDouble{weight / (slack * static_cast<double>(count))});
    }
  }
  for (Index level = 0; level < design.level_count(); ++level) {
    const bool has_origin = design.arrangement->is_indicator(level);
    residual.effects[level] = -dot(slopes, design.means[level], design.slope_count()) -
                              DoubleDouble{has_origin ? design.origin[solution.position()] : 0};
  }
  LinearPredictor result;
  for (const DoubleDouble value : residual.coefficients())
    result.coefficients.push_back(value.high);
  for (Index j = 0; j < design.slope_count(); ++j) {
    result.coefficients[design.arrangement->slope_columns[j]] = slopes[j].high;
  }
  for (Index f = 0; design.absorption && f < design.absorption->sums->shape.absorbed_count; ++f) {
    std::vector<double>& effects =
        result.effects.emplace_back(fitted_effects(residual, *design.absorption, f));
    std::ranges::transform(effects, fitted_effects(without_slopes, *design.absorption, f),
                           effects.begin(), std::minus());
  }
  return result;
}

}  // namespace gramfit
