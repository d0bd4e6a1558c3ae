#include "validation/bias_variance.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "algebra/rows.hpp"

namespace gramfit {
namespace {

// The running mean of some fits, and their summed squared distance from it, by Welford's method.
struct Spread {
  void add(Matrix fits) {
    if (++count == 1) {
      squares.resize(fits.columns);
      mean = std::move(fits);
      return;
    }
    for (Index i = 0; i < fits.rows; ++i) {
      for (Index k = 0; k < fits.columns; ++k) {
        const double step = fits[i][k] - mean[i][k];
        mean[i][k] += step / count;
        squares[k] += step * step * (1 - (1 / count));
      }
    }
  }

  double count = 0;
  Matrix mean;
  std::vector<double> squares;
};

// The variance is `share` of the spread, but never more than the loss.
LossSplit split(std::vector<double> df, std::vector<double> loss, const Spread& spread,
                double share, double observations) {
  std::vector<double> variance(loss.size());
  for (std::size_t k = 0; k < loss.size(); ++k) {
    variance[k] = std::min(share * spread.squares[k], loss[k]);
    loss[k] -= variance[k];
  }
  return {std::move(df), std::move(variance), std::move(loss), observations};
}

}  // namespace

LossSplit::LossSplit(std::vector<double> degrees, std::vector<double> variance_sums,
                     std::vector<double> rest_sums, double observations)
    : df(std::move(degrees)), variance(std::move(variance_sums)), rest(std::move(rest_sums)) {
  for (double& value : variance) value /= observations;
  for (double& value : rest) value /= observations;
}

// The mean of a few fits misses the truth partly by chance, which is variance and not bias.
LossSplit split_by_simulation(const std::function<ReducedRows()>& draw, Index repeats,
                              const PathFitter& fitter, const ReducedRows& test,
                              const Penalties& alphas, const Schedule& schedule) {
  const Index count = std::ssize(alphas);
  Spread spread;
  std::vector<double> df(count);
  for (Index repeat = 0; repeat < repeats; ++repeat) {
    const ReducedRows training = draw();
    const std::unique_ptr<Path> fit = fitter(training, schedule);
    add_multiple(df.data(), 1, fit->df(0, alphas).data(), count);
    spread.add(fit->predict(test, fit->coefficients(0, alphas), 0));
  }
  for (double& value : df) value /= spread.count;
  std::vector<double> loss = test.sse(spread.mean, 0);
  add_multiple(loss.data(), 1 / spread.count, spread.squares.data(), count);
  return split(std::move(df), std::move(loss), spread, 1 / (spread.count - 1), test.observations);
}

ReducedRows with_noise(ReducedRows rows, std::span<const double> noise) {
  for (Index i = 0; i < rows.y.rows; ++i) rows.y[i][0] += noise[i];
  if (rows.intercept) {
    rows.y_mean[0] = rows.y_mean[0] + DoubleDouble{noise[rows.y.rows] / std::sqrt(rows.weight)};
  }
  return rows;
}

// Leaving rows out moves the fits by no more than those rows' errors, so the variance stays below
// the loss, unless standardising changes the penalty from fold to fold.
LossSplit split_by_resampling(const Folds& folds, const Path& whole, Index response,
                              const Penalties& alphas, const Schedule& schedule) {
  std::vector<Matrix> fits(folds.size());
  Matrix errors(folds.size(), std::ssize(alphas));
  folds.for_each(schedule, [&](Index fold, const Path& fit, const ReducedRows& held_out) {
    const Matrix coefficients = fit.coefficients(response, alphas);
    fits[fold] = fit.predict(whole.rows, coefficients, response);
    std::ranges::copy(held_out.sse(fit.predict(held_out, coefficients, response), response),
                      errors[fold]);
  });
  Spread spread;
  std::vector<double> loss(alphas.size());
  for (Index fold = 0; fold < folds.size(); ++fold) {
    spread.add(std::move(fits[fold]));
    add_multiple(loss.data(), 1, errors[fold], errors.columns);
  }
  return split(whole.df(response, alphas), std::move(loss), spread, 1 - (1 / spread.count),
               whole.rows.observations);
}

}  // namespace gramfit
