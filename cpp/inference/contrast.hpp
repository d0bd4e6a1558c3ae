// Estimates and tests of linear combinations of the coefficients.
#pragma once

#include <cmath>
#include <span>
#include <vector>

#include "solve/hypothesis.hpp"

namespace gramfit {

struct ContrastEstimate {
  double value = NAN;
  double error = NAN;  // under the solution's covariance; NaN if it has none
};

// Redundant coefficients count as 0, as they do in a model's own table.
class Contrasts {
 public:
  explicit Contrasts(const Solution& solution)
      : solution_(solution), coefficients_(solution.coefficients()) {}

  const Solution& solution() const { return solution_; }

  // Whether lᵀβ is the same whichever columns are taken for the redundant ones.
  bool is_estimable(const Equation& equation) const;

  // Of lᵀβ − target.
  double value(const Equation& equation) const { return equation.difference(coefficients_).high; }
  ContrastEstimate estimate(const Equation& equation) const;

  struct JointTest {
    double f = NAN;
    Index df = 0;  // less than the count of equations if some are the same to within rounding
  };
  JointTest test(std::vector<Equation> equations, const Schedule& schedule) const;

 private:
  const Solution& solution_;
  std::vector<DoubleDouble> coefficients_;
};

// Adds up the entries of each column, and leaves out those that cancel.
void combine_entries(SparseRow& row);

}  // namespace gramfit
