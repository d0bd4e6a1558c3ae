#pragma once

#include <vector>

#include "solve/design.hpp"

namespace gramfit {

// M = Σ u uᵀ over some whitened rows u: the middle of a sandwich covariance.
class Meat {
 public:
  Meat(WhitenedRows rows, Index level_count);

  // zᵀMz / zᵀz for each row z, of which none has more than one entry among its `levels`.
  std::vector<double> ratios(const WhitenedRows& rows, const Schedule& schedule) const;

  // A with A Aᵀ = Z M Zᵀ. `whitened` is Z, with a column for each level and kept slope.
  Matrix root(const Matrix& whitened) const;

  double largest_column_norm() const { return largest_; }

 private:
  struct Products {
    Matrix dense;   // of the dense columns
    Matrix levels;  // of each level with the dense columns
  };

  Products find_products(const Schedule& schedule) const;

  // zᵀMz for a row of unit length, from its product with `products.dense`. It is negative if too
  // much cancels.
  double form(const Products& products, const double* dense, const double* product,
              const SparseRow& levels) const;

  Matrix dense_;
  SparseRows by_level_;  // each level's entries, by the number of their row
  Lazy<Products> products_;
  std::vector<double> norms_;
  std::vector<double> level_norms_;
  double largest_ = 0;
};

}  // namespace gramfit
