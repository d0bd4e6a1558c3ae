// Wald's tests of nested linear hypotheses.
#pragma once

#include <span>
#include <vector>

#include "solve/hypothesis.hpp"

namespace gramfit {

// What one step's equations add to the hypothesis of the earlier steps.
struct WaldTest {
  Index df = 0;   // independent equations that the data determine
  double ss = 0;  // to the SSE
  // To dᵀ(LVLᵀ)⁻¹d, for d = Lβ − c and the sandwich V. NaN if LVLᵀ is singular or undetermined.
  double robust = 0;
};

// A test for each step. `robust` is NaN without `is_robust` and a sandwich.
std::vector<WaldTest> wald_tests(const Solution& solution, std::span<const Equation> equations,
                                 Index step_count, bool is_robust, const Schedule& schedule);

}  // namespace gramfit
