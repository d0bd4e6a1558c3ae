#pragma once

#include <optional>
#include <vector>

namespace gramfit {

using Penalties = std::vector<double>;

// The size of a penalty and what it applies to, as the user asked for them.
struct PenaltyOptions {
  enum class Choice { given, gcv, cv };

  // The same, unless a penalty was chosen earlier.
  PenaltyOptions keeping(std::optional<double> chosen) const {
    return chosen ? PenaltyOptions{Choice::given, *chosen, {}, penalize_intercept, standardize}
                  : *this;
  }

  Choice choice = Choice::given;
  double alpha = 0;  // if it is given
  Penalties alphas;  // to choose among; if empty, the estimator's default grid
  bool penalize_intercept = false;
  bool standardize = false;
};

}  // namespace gramfit
