// Tests of the instruments, all of which assume independent errors of equal variance.
#pragma once

#include <cmath>
#include <vector>

#include "instruments/first_stage.hpp"

namespace gramfit {

// An F test, or with NaN for `df_denominator` a χ² test. An undefined statistic is NaN.
struct InstrumentTest {
  double statistic = NAN;
  double df = 0;
  double df_denominator = NAN;
};

struct InstrumentTests {
  // For each endogenous column: that the excluded instruments explain nothing of it; and nothing
  // beyond what they explain of the others (Sanderson and Windmeijer).
  std::vector<InstrumentTest> first_stage;
  std::vector<InstrumentTest> conditional;
  InstrumentTest wu_hausman;  // that least squares would do
  InstrumentTest sargan;      // that the instruments agree with one another
};

// The second stage for one response, as the tests need it.
struct SecondStage {
  const Solution& solution;
  const DoubleDoubleMatrix& products;   // of each projected endogenous column with every slope
  ConstDoubleDoubleRow error_products;  // of the residuals with the first stage's
  DoubleDouble sse;  // unrounded, since the first stage's residuals may explain nearly all of it
  double explained;  // the part of the SSE that the instruments explain
};

InstrumentTests test_instruments(const FirstStage& first, const SecondStage& second);

}  // namespace gramfit
