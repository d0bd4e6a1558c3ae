// A linear hypothesis Lβ = c, in the coordinates in which the design's columns are orthonormal.
// It is held in double-double, because its equations may be as nearly parallel as the columns.
#pragma once

#include <span>
#include <vector>

#include "solve/solution.hpp"

namespace gramfit {

// lᵀβ = target, for the contrast l. Equations come in numbered steps, in order.
struct Equation {
  // lᵀβ − target, where NaN stands for a redundant coefficient, which counts as 0.
  DoubleDouble difference(std::span<const DoubleDouble> coefficients) const;

  SparseRow contrast;
  double target = 0;
  Index step = 0;
};

class Hypothesis {
 public:
  // The part of the hypothesis that the data determine: the combinations of its equations that no
  // dependence among the columns affects. That holds for the equations up to each step too.
  Hypothesis(const Solution& solution, std::span<const Equation> given, const Schedule& schedule);

  Index size() const { return std::ssize(equations_); }
  Index step(Index equation) const { return given_[equations_[equation]].step; }
  Index rank() const { return std::ssize(coordinates_); }  // the design's

  // Each writes an entry for each equation: a coordinate, in the order of `Sandwich::root`, or
  // Lβ − c.
  void write_coordinate(Index coordinate, DoubleDoubleRow out) const;
  void write_differences(DoubleDoubleRow out) const;

 private:
  void whiten(Index row, DoubleDoubleRow slopes);
  void normalize(Index row);
  double norm(Index row) const;
  void keep_estimable_part(const Schedule& schedule);
  void write(Index place, DoubleDoubleRow out) const;

  const Design& design_;
  std::span<const Equation> given_;
  Index difference_;  // the last place in a row
  // A row has a place for each level and slope. That of a redundant slope holds the change in Lβ
  // along its dependence.
  DoubleDoubleMatrix rows_;
  std::vector<Index> equations_;    // the rows that are left
  std::vector<Index> coordinates_;  // the places of the levels and kept slopes
  std::vector<Index> redundant_;    // slopes
};

}  // namespace gramfit
