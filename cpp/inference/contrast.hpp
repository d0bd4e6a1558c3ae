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
  bool is_redundant(Index column) const { return std::isnan(coefficients_[column].high); }

  // Whether lᵀβ is the same whichever columns are taken for the redundant ones.
  bool is_estimable(const Equation& equation) const;

  // lᵀβ − target.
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
