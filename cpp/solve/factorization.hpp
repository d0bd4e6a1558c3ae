#pragma once

#include <functional>
#include <span>
#include <vector>

#include "algebra/dense.hpp"
#include "kernels/double_double_matrix.hpp"
#include "run/scheduler.hpp"

namespace gramfit {

// Cholesky's factorization in column order, as E G Eᵀ = D. Row j of the unit lower triangle E
// turns column j into its residual on the kept columns before it, and D holds the squared norms.
//
// Column j is redundant if that norm is at most Σ |Eⱼₖ| tolerance[k]: the columns could then be
// exactly dependent, for all that their digits can tell.
class Factorization {
 public:
  Factorization() = default;

  // Factors the leading block of `gram`, as large as `tolerances`. If `root` is not null, it gets
  // the upper triangle R with RᵀR = G, whose rows for redundant columns are zeros.
  // With `may_round`, a large matrix is factored in double if that keeps the promised digits.
  Factorization(const DoubleDoubleSymmetric& gram, std::span<const double> tolerances,
                const Schedule& schedule, Matrix* root = nullptr, bool may_round = true);

  Index size() const { return std::ssize(pivots_); }
  bool keeps(Index column) const { return pivots_[column].scale != 0; }
  const DoubleDoubleTriangle& eliminator() const { return eliminator_; }
  double scale(Index column) const { return pivots_[column].scale; }  // D^(−½); 0 if redundant
  // How far the fitted rows may be from the dependence that makes a column redundant, as a norm.
  double doubt(Index column) const { return pivots_[column].doubt; }

  // Whether it was made in plain double, so that solutions need refining.
  bool rounded() const { return rounded_; }

  // solution += G⁻¹ right, with nothing for redundant columns.
  void add_solution(ConstDoubleDoubleRow right, DoubleDoubleRow solution) const {
    add_leading_solution(right, solution, size());
  }

  // Writes D^(−½) E vector, an entry for each kept column.
  void whiten(ConstDoubleDoubleRow vector, double* out) const;

  // The same for the vectors that `fill(i, vector)` gives, into the rows of `out` from `first` on.
  void whiten_rows(const std::function<void(Index, DoubleDoubleRow)>& fill, Matrix& out,
                   Index first, const Schedule& schedule) const;

  // The reverse of `whiten`, into a vector of zeros.
  void unwhiten(const double* whitened, DoubleDoubleRow vector) const;

  // The diagonal of G⁻¹.
  std::vector<double> inverse_diagonal() const;

 private:
  struct Pivot {
    DoubleDouble inverse;
    double scale = 0;
    double doubt = 0;
  };

  bool factor_in_double(const DoubleDoubleSymmetric& gram, std::span<const double> tolerances,
                        const Schedule& schedule, Matrix* root);
  void factor_in_double_double(const DoubleDoubleSymmetric& gram,
                               std::span<const double> tolerances, const Schedule& schedule,
                               Matrix* root);
  bool proves_redundant(Index column, const DoubleDoubleSymmetric& gram,
                        std::span<const double> tolerances);
  Matrix whitener() const;
  void add_leading_solution(ConstDoubleDoubleRow right, DoubleDoubleRow solution,
                            Index count) const;
  bool settle(Index column, DoubleDouble pivot, std::span<const double> tolerances,
              Index first_term = 0);

  DoubleDoubleTriangle eliminator_;
  std::vector<Pivot> pivots_;
  bool rounded_ = false;
};

}  // namespace gramfit
