#pragma once

#include <vector>

#include "solve/design.hpp"

namespace gramfit {

// A quadratic form in double keeps 10 digits while it is at least this share of its terms.
inline constexpr double least_share_of_form = 1e-6;

// M = Σ u uᵀ over some whitened rows u: the middle of a sandwich covariance.
class Meat {
 public:
  Meat(WhitenedRows rows, const Arrangement& arrangement);

  // zᵀMz / zᵀz for each row z, whose `levels` must lie in one block.
  std::vector<double> ratios(const WhitenedRows& rows, const Schedule& schedule) const;

  // A with A Aᵀ = Z M Zᵀ. `whitened` is Z, with a column for each level and kept slope.
  Matrix root(const Matrix& whitened) const;

  // The dense columns of Z M, for rows Z of unit length.
  Matrix dense_products(const WhitenedRows& units, const Schedule& schedule) const;

  // zᵀMy for two of those rows, whose levels lie in one block. `product` is z's row of the above.
  double form(const WhitenedRows& units, Index z, const double* product, Index y) const;

  // What the rounding errors of a row's forms are relative to, as a norm.
  double size_of_terms(const WhitenedRows& units, Index row) const;

  const Matrix& dense() const { return dense_; }
  const SparseRows& by_level() const { return by_level_; }
  double largest_column_norm() const { return largest_; }

 private:
  struct Products {
    Matrix dense;   // of the dense columns
    Matrix levels;  // of each level with the dense columns
    Matrix blocks;  // of each level with those of its block, as far as itself
  };

  const Products& products(const Schedule& schedule) const {
    return products_.get([&] { return find_products(schedule); });
  }
  Products find_products(const Schedule& schedule) const;
  void multiply(const Products& products, const WhitenedRows& units, Index first, Index last,
                double* out) const;
  double form(const Products& products, const WhitenedRows& units, Index z, const double* product,
              Index y) const;

  const Arrangement& arrangement_;
  Matrix dense_;
  SparseRows by_level_;  // each level's entries, by the number of their row
  Lazy<Products> products_;
  std::vector<double> norms_;
  std::vector<double> level_norms_;
  double largest_ = 0;
};

}  // namespace gramfit
