// One test of whether a new row keeps all the dependences among the fitted columns.
#pragma once

#include <vector>

#include "solve/solution.hpp"

namespace gramfit {

struct LinearPredictor {
  std::vector<double> coefficients;          // by design column
  std::vector<std::vector<double>> effects;  // by absorbed factor and level
};

// Its value is within ±1 for a row that keeps the dependences. For any other it is far larger,
// unless several breaches happen to cancel. Empty at full rank.
LinearPredictor combined_dependences(const Solution& solution);

}  // namespace gramfit
