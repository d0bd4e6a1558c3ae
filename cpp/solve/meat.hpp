#pragma once

#include <vector>

#include "solve/design.hpp"

namespace gramfit {

// M = Σ u uᵀ over some whitened rows u: the middle of a sandwich covariance.
class Meat {
 public:
  Meat(WhitenedRows rows, Index level_count, const Schedule& schedule);

  // zᵀMz / zᵀz for each row z, of which none has more than one entry among its `levels`.
  std::vector<double> ratios(const WhitenedRows& rows, const Schedule& schedule) const;

  // A with A Aᵀ = Z M Zᵀ. `whitened` is Z, with a column for each level and kept slope.
  Matrix root(const Matrix& whitened) const;

  double largest_column_norm() const { return largest_; }

 private:
  // For a row of unit length, from its product with `gram_`.
  double form(const double* dense, const double* product, const SparseRow& levels) const;

  Matrix dense_;
  SparseRows by_level_;    // each level's entries, by the number of their row
  Matrix gram_;            // of the dense columns
  Matrix level_products_;  // of each level with the dense columns
  std::vector<double> norms_;
  std::vector<double> level_norms_;
  double largest_ = 0;
};

}  // namespace gramfit
