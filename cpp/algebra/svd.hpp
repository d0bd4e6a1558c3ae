// The singular value decomposition A = U D Vᵀ, as least squares needs it.
//
// Forming U and V would take most of the time. So U is applied to the right-hand sides as it is
// found, and V is kept as the reflections and rotations that make it.
//
// The usual method (Golub and Kahan, 1965) loses as many digits as the columns' sizes differ by.
// Where that matters, or the matrix is small, Jacobi's method follows a pivoted QR factorization
// (Drmač and Veselić, 2008), and the columns' units cost no digits.
//
// Rows that may be dependent are those of wide data. If A Aᵀ is well conditioned it is decomposed
// in place of A, which is many times quicker. Otherwise Jacobi's method finds the rank.
#pragma once

#include <memory>
#include <vector>

#include "algebra/householder.hpp"
#include "algebra/rows.hpp"

namespace gramfit {

class Svd {
 public:
  // A is finite. `sides` has as many rows, and a column for each side.
  Svd(Matrix matrix, Matrix sides, bool has_independent_rows, const Schedule& schedule);

  // V times a matrix that has a row for each singular value.
  Matrix times_v(const Matrix& matrix) const;

  std::vector<double> values;       // positive, in no order
  Matrix effects;                   // Uᵀ sides
  std::vector<double> unexplained;  // each side's sum of squares outside the columns of U

 private:
  // Rotations of the rows `first` and `first` + 1, then of the next pair, and so on.
  struct Sweep {
    Index first;
    std::vector<Rotation> rotations;
  };

  void decompose_by_golub_kahan(const Matrix& matrix, const Schedule& schedule);
  bool decompose_row_products(Matrix& matrix, const Schedule& schedule);
  void decompose_by_jacobi(Matrix matrix, double tolerance, const Schedule& schedule);
  void sweep(Bidiagonal& matrix, Index first, Index last);

  // V is the product of these, of which each method leaves some empty.
  std::vector<Index> places_;
  Reflections reflections_;
  std::vector<Sweep> sweeps_;
  Matrix jacobi_rotations_;

  // Or else V is Aᵀ U D⁻¹.
  Matrix matrix_;
  std::unique_ptr<Svd> of_products_;
};

}  // namespace gramfit
