// The system of `DualRidge` by conjugate gradients, each step of which takes time for the nonzeros
// alone. Its solutions have about nine digits, and so need refining.
#pragma once

#include <cstdint>
#include <vector>

#include "algebra/dense.hpp"
#include "kernels/double_double_matrix.hpp"

namespace gramfit {

// Columns that are mostly zeros.
struct PackedColumns {
  std::vector<std::int32_t> lengths;
  std::vector<std::int32_t> rows;
  Buffer values;
};

class DualIteration {
 public:
  // The system is Z Zᵀ plus the diagonal `penalties`. Z has the `sparse` columns, and those that
  // are the rows of `dense`. With `has_free_intercept`, solutions sum to 0, and solve the system
  // but for a constant.
  DualIteration(PackedColumns sparse, Matrix dense, Buffer penalties, bool has_free_intercept);

  // About as many multiply-adds as a product of matrices makes in the time of a step.
  static double step_cost(Index entries, Index dense_values);

  // Writes the solution, and takes its steps from `steps_left`. False if they run out.
  bool solve(const double* right, DoubleDoubleRow solution, Index& steps_left,
             const Schedule& schedule) const;

  // The constant that leaves the least of a residual, or 0 without a free intercept.
  double constant_of(const double* residual) const;

 private:
  void multiply(const Buffer& vector, Buffer& product) const;

  PackedColumns sparse_;
  Matrix dense_;
  Buffer penalties_;
  Buffer inverse_diagonal_;  // the preconditioner
  Buffer shares_;            // that, as shares of its sum; zeros without a free intercept
};

}  // namespace gramfit
