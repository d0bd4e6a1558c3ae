// Least squares with a penalty on the solution's length, at many penalties, from one bidiagonal
// form (Eldén, 1977). It is as accurate as Golub and Kahan's SVD, and needs none of its sweeps.
#pragma once

#include <span>

#include "algebra/householder.hpp"

namespace gramfit {

class DampedLeastSquares {
 public:
  // The rows of A are independent, and its columns' sizes are alike. A side is a column.
  DampedLeastSquares(Matrix matrix, Matrix sides, const Schedule& schedule);

  // A column for each penalty: the x that minimises ‖A x − side‖² + penalty·‖x‖².
  Matrix solve(Index side, std::span<const double> penalties) const;

 private:
  Index columns_;
  double scale_;  // that A was multiplied by
  Matrix sides_;
  Bidiagonal bidiagonal_;
  Reflections reflections_;
};

}  // namespace gramfit
