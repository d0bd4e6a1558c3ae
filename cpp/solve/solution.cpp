#include "solve/solution.hpp"

#include <algorithm>
#include <cmath>

#include "solve/sandwich.hpp"

namespace gramfit {
namespace {

// A level's coefficient less its effect.
DoubleDouble gap_to_coefficient(const Solution& solution, Index level, DoubleDouble from_origin) {
  const Arrangement& arrangement = *solution.design->arrangement;
  if (!arrangement.is_indicator(level)) return {};
  const bool is_contrast = arrangement.baseline != none && level != arrangement.baseline;
  return is_contrast ? -solution.effects[arrangement.baseline] : from_origin;
}

}  // namespace

DoubleDouble origin_effect(const Solution& solution) {
  const Design& design = *solution.design;
  DoubleDouble effect{design.origin[solution.position()]};
  for (Index j = 0; j < design.slope_count(); ++j) {
    effect = effect - loose_product(solution.slopes[0][j], {design.origin[j]});
  }
  return effect;
}

std::vector<DoubleDouble> Solution::coefficients() const {
  if (!adopted.empty()) return adopted;
  const Arrangement& arrangement = *design->arrangement;
  std::vector<DoubleDouble> result(design->layout->width, {NAN});
  for (Index j = 0; j < design->slope_count(); ++j) {
    if (design->factorization.keeps(j)) result[arrangement.slope_columns[j]] = slopes[0][j];
  }
  const DoubleDouble from_origin = origin_effect(*this);
  for (Index level = 0; level < design->level_count(); ++level) {
    result[arrangement.level_columns[level]] =
        effects[level] + gap_to_coefficient(*this, level, from_origin);
  }
  return result;
}

void Solution::adopt(std::span<const DoubleDouble> wanted) {
  const auto is_usable = [](DoubleDouble value) {
    return std::isnan(value.high) || std::isfinite(value.high + value.low);
  };
  if (std::ssize(wanted) != design->layout->width || !std::ranges::all_of(wanted, is_usable)) {
    throw DataError("the coefficients do not suit the model");
  }
  const auto are_same = [](DoubleDouble a, DoubleDouble b) {
    return std::isnan(a.high) ? std::isnan(b.high) : a.high == b.high && a.low == b.low;
  };
  if (design->is_factored() && std::ranges::equal(wanted, coefficients(), are_same)) return;
  adopted.assign(wanted.begin(), wanted.end());
  const Arrangement& arrangement = *design->arrangement;
  const auto value_of = [&](Index column) {
    return std::isnan(wanted[column].high) ? DoubleDouble{} : wanted[column];
  };
  for (Index j = 0; j < design->slope_count(); ++j) {
    slopes[0].set(j, value_of(arrangement.slope_columns[j]));
  }
  const DoubleDouble from_origin = origin_effect(*this);
  for (Index level = 0; level < design->level_count(); ++level) {
    effects[level] =
        value_of(arrangement.level_columns[level]) - gap_to_coefficient(*this, level, from_origin);
  }
}

double Solution::df_resid() const { return std::max(design->observations - parameters, 0.0); }

double Solution::df_test() const {
  const Index clusters = sandwich ? sandwich->scores().clusters : 0;
  return clusters > 0 ? static_cast<double>(clusters - 1) : df_resid();
}

double Solution::mse() const { return df_resid() > 0 ? sse / df_resid() : NAN; }

std::vector<double> Solution::standard_errors(const Schedule& schedule) const {
  const Index width = design->layout->width;
  std::vector<double> errors(width, NAN);
  if (!has_errors || df_resid() == 0 || df_test() == 0) return errors;
  errors = design->unit_errors(schedule);
  const std::vector<double> variances =
      sandwich
          ? sandwich->variances(design->whiten(Design::unit_rows(0, width), schedule), schedule)
          : std::vector(width, mse());
  for (Index j = 0; j < width; ++j) errors[j] *= std::sqrt(variances[j]);
  return errors;
}

}  // namespace gramfit
