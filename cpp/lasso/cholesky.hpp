#pragma once

#include <span>
#include <vector>

#include "algebra/dense.hpp"

namespace gramfit {

// The upper triangle of a matrix that gains and loses columns. Row i starts on the diagonal.
struct GrowingTriangle {
  Index size() const { return std::ssize(rows); }
  void append(std::span<const double> column, double diagonal);

  // Takes out a row and its column, and gives the row.
  std::vector<double> remove(Index position);

  std::vector<std::vector<double>> rows;
};

// R with RᵀR = G. Adding or removing a column of G takes time in the square of its size.
class UpdatedCholesky {
 public:
  // Factors the upper triangle of G. False, with no change, unless each pivot keeps more than
  // `least_share` of its diagonal entry.
  bool factor(Matrix upper, double least_share, const Schedule& schedule);

  // Takes R's new column.
  void append(std::span<const double> column, double diagonal) { upper_.append(column, diagonal); }
  void remove(Index position);

  // These multiply in place: by R⁻ᵀ, by R⁻¹, by G⁻¹ and by R.
  void solve_lower(std::span<double> vector, Index first_nonzero = 0) const;
  void solve_upper(std::span<double> vector) const;
  void solve(std::span<double> vector) const {
    solve_lower(vector);
    solve_upper(vector);
  }
  void multiply(std::span<double> vector) const;

  // The trace of (G − ridge·I) G⁻¹, for a G that has had `ridge` added to its diagonal.
  double effective_rank(double ridge) const;

 private:
  GrowingTriangle upper_;
};

}  // namespace gramfit
