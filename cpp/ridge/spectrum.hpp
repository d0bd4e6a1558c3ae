// One singular value decomposition, from which the ridge fit at any penalty follows at once.
//
// With the penalised columns written as U D Vᵀ, ridge multiplies the part of y along each column of
// U by d² / (d² + alpha). Everything here is a sum over those directions. A fold needs
// only coefficients, for which the bidiagonal form will do, so each is made when first needed.
#pragma once

#include <optional>
#include <vector>

#include "algebra/damped.hpp"
#include "algebra/svd.hpp"
#include "validation/bias_variance.hpp"

namespace gramfit {

// The default grid for this range of eigenvalues. `signal` is the largest sum of squares that one
// direction explains, and `noise` a variance.
Penalties ridge_grid(double least, double most, double signal, std::optional<double> noise);

// Only one thread at a time may use it.
class Spectrum final : public Path {
 public:
  Spectrum(const ReducedRows& fitted_rows, const PenaltyOptions& options, Schedule schedule);

  // Where least squares has many solutions, a penalty of 0 gives the shortest.
  Matrix coefficients(Index response, const Penalties& alphas) const override;

  // The trace of the hat matrix.
  std::vector<double> df(Index response, const Penalties& alphas) const override;

  std::vector<double> sse(Index response, const Penalties& alphas) const override;
  std::vector<double> gcv(Index response, const Penalties& alphas) const override;

  // From a penalty that changes nothing to one that leaves nearly nothing.
  Penalties default_grid(Index response, std::optional<double> noise) const override;

  // For a response that is free of noise, and noise of standard deviation `sigma`. The fits are
  // judged at `test`, or if that is null at their own rows.
  LossSplit split_exactly(const ReducedRows* test, double sigma, const Penalties& alphas) const;

 private:
  friend class LeaveOneOut;

  const Svd& svd() const;
  Index rank() const { return std::ssize(svd().values); }
  double least_df_resid() const;
  double least_sse(Index response) const {
    return rows.least_sse[response] + svd().unexplained[response];
  }

  // d / (d² + alpha) and alpha / (d² + alpha): a row for each direction, a column for each penalty.
  Matrix gains(const Penalties& alphas) const;
  Matrix shrinkage(const Penalties& alphas) const;

  // Multiplies each direction's row by the response's part along it.
  Matrix times_effects(Matrix factors, Index response) const;

  // The coefficients of each direction, for a response with a mean of 0.
  Matrix directions() const;

  Schedule schedule_;
  mutable std::optional<Svd> svd_;
  mutable std::optional<DampedLeastSquares> damped_;
};

// The errors of fitted rows, each predicted from all the others. The intercept must be unpenalised.
class LeaveOneOut {
 public:
  LeaveOneOut(const Spectrum& spectrum, const Penalties& alphas);

  // Takes some of the rows: their slopes' columns, their responses and their weights.
  void add(Matrix x, const Matrix& y, const double* weights);

  Matrix errors;  // Σ w e² over the weight of all rows: a row a response, a column a penalty

 private:
  const Spectrum& spectrum_;
  Matrix gains_;
  Matrix directions_;  // without the intercept
};

}  // namespace gramfit
