// Least squares on the same rows under several sets of weights, with one set in each vector lane.
#pragma once

#include <vector>

#include "algebra/dense.hpp"

namespace gramfit {

// Householder's QR factorization, a few rows at a time. The last column is the response.
class ReweightedFits {
 public:
  ReweightedFits(Index columns, Poll poll);

  // `weights` has an entry for each row.
  void add(MatrixView rows, const Vector* weights);

  // The coefficients, and then −1, so that their product with a row is its fit less its response.
  std::vector<Vector> coefficients() const;

  // xᵀ (XᵀWX)⁻¹ x for a row's predictors.
  Vector variance(const double* row);

 private:
  Vector* upper_row(Index j) { return upper_.data() + start(j); }
  Index start(Index j) const { return (j * columns_) - (j * (j + 1) / 2); }
  void reflect(Index j);
  void poll_after(Index rows);

  Index columns_;
  Poll poll_;
  Index work_since_poll_ = 0;
  std::vector<Vector> upper_;  // R, packed
  std::vector<Vector> block_;  // the rows that are being added, a column at a time
};

}  // namespace gramfit
