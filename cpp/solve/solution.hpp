#pragma once

#include <memory>
#include <span>
#include <vector>

#include "accumulate/sums.hpp"
#include "solve/factorization.hpp"
#include "solve/layout.hpp"

namespace gramfit {

// A factored design, which all responses share. Lists follow the arrangement.
struct Design {
  struct Column {
    double norm;    // about the origin
    double spread;  // the sum of squares about the mean, or about 0 without an intercept
  };

  Index level_count() const { return arrangement->level_count(); }
  Index slope_count() const { return arrangement->slope_count(); }

  // For q contrasts L over the design columns, the q × rank matrix A with A Aᵀ = L (XᵀWX)⁻¹ Lᵀ.
  // Its columns are the levels, then the kept slopes.
  Matrix whiten(const double* contrasts, Index count) const;

  // By design column, with NaN where redundant.
  std::vector<double> unit_errors() const;
  std::vector<double> inflation() const;

  std::shared_ptr<const Layout> layout;
  const Arrangement* arrangement = nullptr;
  std::vector<LevelTable> labels;  // of each factor
  double mean_weight = 1;
  std::vector<double> origin;
  std::vector<DoubleDouble> level_weights;
  DoubleDoubleMatrix means;  // of each level, from the origin
  std::vector<Column> columns;
  Factorization factorization;
  Index rank = 0;
};

// One response's least squares: y − origin = effects[level] + Σ slopes[j]·(xⱼ − origin[j]).
struct Solution {
  std::vector<double> coefficients() const;  // by design column, with NaN where redundant
  Index position() const { return design->slope_count() + response; }

  std::shared_ptr<const Design> design;
  Index response = 0;
  DoubleDoubleMatrix slopes;  // the first row; 0 where redundant
  std::vector<DoubleDouble> effects;
  double sse = 0;
  double ssr = 0;
  double sst = 0;
  double term_size = 0;  // ‖y‖ + Σ |βⱼ|‖xⱼ‖: what cancels in the residuals
};

// A solution for each response, from one group's sums or, for `none`, from all.
// `penalty` is empty, or adds to the diagonal of XᵀWX.
std::vector<Solution> solve(const Sums& sums, Index group,
                            const std::shared_ptr<const Layout>& layout,
                            std::span<const double> penalty, const Schedule& schedule);

// R with RᵀR the cross-products of [X Y] without the intercept, about their `means`.
struct Root {
  Matrix upper;
  std::vector<double> means;
};
Root root(const Sums& sums, const Layout& layout, const Schedule& schedule);

// Throws DataError if a matrix of this shape is too large to hold.
void refuse_huge_matrix(Index rows, Index columns);

}  // namespace gramfit
