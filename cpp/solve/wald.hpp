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

// The same, where each step sets some design columns' coefficients to 0.
std::vector<WaldTest> column_tests(const Solution& solution,
                                   std::span<const std::vector<Index>> steps, bool is_robust,
                                   const Schedule& schedule);

// T⁻¹e for the lower triangle T with TTᵀ = AAᵀ, where A is `root`. It is NaN from the first row of
// A that is undetermined, or that the earlier ones give to within `noise`.
std::vector<double> standardize(Matrix root, const std::vector<double>& effects, double noise);

}  // namespace gramfit
