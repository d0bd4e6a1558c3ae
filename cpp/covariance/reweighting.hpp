#pragma once

namespace gramfit {

// A row's weight in the sums of HC0 to HC3.
struct Reweighting {
  // A pass knows a leverage to 11 digits, so 1 − leverage keeps 8 while it is above this.
  static constexpr double least_freedom = 1e-3;

  double precision(double weight) const { return has_frequencies ? 1 : weight; }

  double times_squared_residual(double weight, double residual) const {
    const double scaled = residual * scale;
    return weight == 0 ? 0 : weight * (precision(weight) * scaled * scaled);
  }

  // What multiplies that for the row's leverage, or 0 if the row must be set aside.
  double for_leverage(double weight, double variance) const {
    const double freedom = 1 - (precision(weight) * variance);
    if (!(freedom > least_freedom)) return 0;
    return 1 / (power == 1 ? freedom : freedom * freedom);
  }

  bool needs_leverages() const { return power > 0 && scale != 0; }

  int power;
  bool has_frequencies;
  double scale;
};

}  // namespace gramfit
