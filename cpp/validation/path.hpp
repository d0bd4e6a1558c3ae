// What cross-validation and the bias-variance split need to know of a penalised estimator.
#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "validation/reduced_rows.hpp"

namespace gramfit {

using Penalties = std::vector<double>;

// The fits to some rows at any penalty. The rows must outlive it.
class Path {
 public:
  Path(const ReducedRows& fitted_rows, bool penalizes_intercept)
      : rows(fitted_rows), has_free_intercept(rows.intercept && !penalizes_intercept) {}
  virtual ~Path() = default;

  // A row for each design column, and a column for each penalty.
  virtual Matrix coefficients(Index response, const Penalties& alphas) const = 0;

  // The effective degrees of freedom at each penalty, with the intercept.
  virtual std::vector<double> df(Index response, const Penalties& alphas) const = 0;

  // For each column of coefficients in `fits`, its predictions of the reduced rows `at`, measured
  // from the response's mean there, or for `none` from 0. The squared distance between two columns
  // is the weighted sum of squares between their predictions of the original rows.
  Matrix predict(const ReducedRows& at, const Matrix& fits, Index response) const;

  const ReducedRows& rows;
  const bool has_free_intercept;
};

// Threads may call it side by side.
using PathFitter = std::function<std::unique_ptr<Path>(const ReducedRows&, const Schedule&)>;

}  // namespace gramfit
