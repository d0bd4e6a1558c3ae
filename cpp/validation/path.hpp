// What cross-validation and the bias-variance split need to know of a penalised estimator.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "validation/penalty_options.hpp"
#include "validation/reduced_rows.hpp"

namespace gramfit {

// Penalties from `low` to `high`, evenly spaced on a log scale.
Penalties geometric_grid(double low, double high);

// What each penalised column is divided by.
std::vector<double> penalized_scales(const ReducedRows& rows, const PenaltyOptions& options);

// The fits to some rows at any penalty. The rows must outlive it.
class Path {
 public:
  // Of the options, only what the penalty applies to matters.
  Path(const ReducedRows& fitted_rows, const PenaltyOptions& options);
  virtual ~Path() = default;

  // A row for each design column, and a column for each penalty.
  virtual Matrix coefficients(Index response, const Penalties& alphas) const = 0;

  // The effective degrees of freedom at each penalty, with the intercept.
  virtual std::vector<double> df(Index response, const Penalties& alphas) const = 0;

  // Without the penalty.
  virtual std::vector<double> sse(Index response, const Penalties& alphas) const = 0;

  // The mean squared residual over (1 − df / n)². Infinite for a fit through every row.
  virtual std::vector<double> gcv(Index response, const Penalties& alphas) const = 0;

  // Penalties that span those worth trying. Without `noise`, a variance, that of the residuals of
  // least squares is used.
  virtual Penalties default_grid(Index response, std::optional<double> noise) const = 0;

  // For each column of coefficients in `fits`, its predictions of the reduced rows `at`, measured
  // from the response's mean there, or for `none` from 0. The squared distance between two columns
  // is the weighted sum of squares between their predictions of the original rows.
  Matrix predict(const ReducedRows& at, const Matrix& fits, Index response) const;

  const ReducedRows& rows;
  const bool has_free_intercept;

 protected:
  // The penalised rows are those in whose columns every coefficient has the same penalty. A
  // penalised intercept is the first column, and the means are then the first row.
  Index mean_rows() const { return std::ssize(scales_) - rows.x.columns; }
  Columns penalized_x() const;
  Matrix penalized_y() const;

  // From the coefficients of the penalised rows to the design's, for a response with this mean.
  Matrix to_coefficients(const Matrix& scaled, double y_mean) const;

  std::vector<double> gcv_of(std::vector<double> sse, const std::vector<double>& df_resid) const;

 private:
  std::vector<double> scales_;  // of the penalised columns
};

// Threads may call it side by side.
using PathFitter = std::function<std::unique_ptr<Path>(const ReducedRows&, const Schedule&)>;

}  // namespace gramfit
