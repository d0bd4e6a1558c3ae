#include "ridge/spectrum.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "algebra/product.hpp"

namespace gramfit {
namespace {

constexpr double grid_margin = 1e3;  // how far the default grid reaches past the eigenvalues

template <typename Entry>
Matrix tabulate(const std::vector<double>& values, const Penalties& alphas, Entry entry) {
  Matrix result(std::ssize(values), std::ssize(alphas));
  for (Index i = 0; i < result.rows; ++i) {
    for (Index k = 0; k < result.columns; ++k) result[i][k] = entry(values[i], alphas[k]);
  }
  return result;
}

}  // namespace

// Shrinking by more than the noise's share of the signal does harm. So a close fit needs smaller
// penalties than its eigenvalues suggest.
Penalties ridge_grid(double least, double most, double signal, std::optional<double> noise) {
  double share = 1 / grid_margin;
  if (noise && signal > 0) share = std::clamp(0.1 * *noise / signal, 1e-16, share);
  return geometric_grid(least * share, most * grid_margin);
}

Spectrum::Spectrum(const ReducedRows& fitted_rows, const PenaltyOptions& options, Schedule schedule)
    : Path(fitted_rows, options), schedule_(std::move(schedule)) {}

const Svd& Spectrum::svd() const {
  return svd_ ? *svd_
              : svd_.emplace(transposed(penalized_x().as_rows()), penalized_y(),
                             rows.are_independent, schedule_);
}

double Spectrum::least_df_resid() const {
  return std::max(rows.observations - static_cast<double>(rank() + (has_free_intercept ? 1 : 0)),
                  0.0);
}

// Neither of these squares d, which could leave the range of doubles.
Matrix Spectrum::gains(const Penalties& alphas) const {
  return tabulate(svd().values, alphas,
                  [](double d, double alpha) { return 1 / (d + (alpha / d)); });
}

Matrix Spectrum::shrinkage(const Penalties& alphas) const {
  return tabulate(svd().values, alphas,
                  [](double d, double alpha) { return 1 / (1 + (d / alpha * d)); });
}

Matrix Spectrum::times_effects(Matrix factors, Index response) const {
  for (Index i = 0; i < rank(); ++i) {
    const double effect = svd().effects[i][response];
    for (Index k = 0; k < factors.columns; ++k) factors[i][k] *= effect;
  }
  return factors;
}

Matrix Spectrum::directions() const {
  Matrix identity(rank(), rank());
  for (Index i = 0; i < rank(); ++i) identity[i][i] = 1;
  return to_coefficients(svd().times_v(identity), 0);
}

Matrix Spectrum::coefficients(Index response, const Penalties& alphas) const {
  if (!svd_ && !damped_ && rows.are_independent) {
    Matrix x = transposed(penalized_x().as_rows());
    if (ColumnSizes(x).are_alike()) damped_.emplace(std::move(x), penalized_y(), schedule_);
  }
  return to_coefficients(damped_ ? damped_->solve(response, alphas)
                                 : svd().times_v(times_effects(gains(alphas), response)),
                         rows.y_mean[response].high);
}

std::vector<double> Spectrum::df(Index /*response*/, const Penalties& alphas) const {
  const Matrix gain = gains(alphas);
  std::vector<double> result(alphas.size(), has_free_intercept ? 1 : 0);
  for (Index i = 0; i < rank(); ++i) {
    add_multiple(result.data(), svd().values[i], gain[i], gain.columns);
  }
  return result;
}

std::vector<double> Spectrum::sse(Index response, const Penalties& alphas) const {
  std::vector<double> result = column_squares(times_effects(shrinkage(alphas), response));
  for (double& value : result) value += least_sse(response);
  return result;
}

std::vector<double> Spectrum::gcv(Index response, const Penalties& alphas) const {
  const Matrix shrunk = shrinkage(alphas);
  std::vector<double> df_resid(alphas.size(), least_df_resid());
  for (Index i = 0; i < rank(); ++i) add_multiple(df_resid.data(), 1, shrunk[i], shrunk.columns);
  return gcv_of(sse(response, alphas), df_resid);
}

Penalties Spectrum::default_grid(Index response, std::optional<double> noise) const {
  if (rank() == 0) return geometric_grid(1 / grid_margin, grid_margin);
  if (!noise && least_df_resid() > 0) noise = least_sse(response) / least_df_resid();
  double signal = 0;
  for (Index i = 0; i < rank(); ++i) {
    signal = std::max(signal, svd().effects[i][response] * svd().effects[i][response]);
  }
  const auto [least, most] = std::ranges::minmax(svd().values);
  return ridge_grid(least * least, most * most, signal, noise);
}

// The fit is linear in y, so its mean is the fit to the values without noise.
LossSplit Spectrum::split_exactly(const ReducedRows* test, double sigma,
                                  const Penalties& alphas) const {
  const ReducedRows& judged = test == nullptr ? rows : *test;
  std::vector<double> lengths = svd().values;  // of each direction's fits at the judged rows
  if (test != nullptr) {
    std::ranges::transform(column_squares(predict(*test, directions(), none)), lengths.begin(),
                           [](double square) { return std::sqrt(square); });
  }
  Matrix noise = gains(alphas);
  for (Index i = 0; i < rank(); ++i) {
    for (Index k = 0; k < noise.columns; ++k) noise[i][k] *= lengths[i];
  }
  std::vector<double> variance = column_squares(noise);
  const double of_mean = has_free_intercept ? judged.weight / rows.weight : 0;
  for (double& value : variance) value = sigma * sigma * (value + of_mean);
  return {
      df(0, alphas), std::move(variance),
      test == nullptr ? sse(0, alphas) : test->sse(predict(*test, coefficients(0, alphas), 0), 0),
      judged.observations};
}

LeaveOneOut::LeaveOneOut(const Spectrum& spectrum, const Penalties& alphas)
    : errors(spectrum.rows.y.columns, std::ssize(alphas)),
      spectrum_(spectrum),
      gains_(spectrum.gains(alphas)),
      directions_(spectrum.rows.x.columns, spectrum.rank()) {
  const Matrix all = spectrum.directions();
  std::copy_n(all[all.rows - directions_.rows], directions_.values.size(), directions_[0]);
}

// A row's error is its residual over one less its leverage.
void LeaveOneOut::add(Matrix x, const Matrix& y, const double* weights) {
  const ReducedRows& rows = spectrum_.rows;
  const auto centre = [](double value, DoubleDouble mean) { return value - mean.high - mean.low; };
  for (Index i = 0; i < x.rows; ++i) {
    for (Index j = 0; j < x.columns; ++j) x[i][j] = centre(x[i][j], rows.x_mean[j]);
  }
  const Matrix along = product(x, directions_);
  Matrix squares = along;
  for (Index i = 0; i < x.rows; ++i) {
    for (Index j = 0; j < along.columns; ++j)
      squares[i][j] *= along[i][j] / spectrum_.svd().values[j];
  }
  const Matrix variances = product(squares, gains_);
  const double of_mean = rows.intercept ? 1 / rows.weight : 0;
  for (Index response = 0; response < y.columns; ++response) {
    const Matrix fits = product(along, spectrum_.times_effects(gains_, response));
    for (Index i = 0; i < x.rows; ++i) {
      const double centred = centre(y[i][response], rows.y_mean[response]);
      const double share = weights[i] / rows.weight;
      for (Index k = 0; share > 0 && k < errors.columns; ++k) {
        const double freedom = 1 - (weights[i] * (variances[i][k] + of_mean));
        const double error = freedom > 0 ? (centred - fits[i][k]) / freedom : INFINITY;
        errors[response][k] += share * error * error;
      }
    }
  }
}

}  // namespace gramfit
