#include "validation/path.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "algebra/product.hpp"
#include "algebra/rows.hpp"

namespace gramfit {
namespace {

constexpr Index grid_size = 100;

// The range of penalties that the solver takes.
constexpr double least_alpha = 1e-300;
constexpr double most_alpha = 1e249;

}  // namespace

std::vector<double> penalized_scales(const ReducedRows& rows, const PenaltyOptions& options) {
  std::vector<double> scales =
      options.standardize ? rows.scales() : std::vector<double>(rows.x.columns, 1);
  if (rows.intercept && options.penalize_intercept) scales.insert(scales.begin(), 1);
  return scales;
}

Penalties geometric_grid(double low, double high) {
  low = std::clamp(low, least_alpha, most_alpha);
  high = std::clamp(high, least_alpha, most_alpha);
  const double step = (std::log(high) - std::log(low)) / (grid_size - 1);
  Penalties grid(grid_size);
  for (Index k = 0; k < grid_size; ++k) {
    grid[k] = std::exp(std::log(low) + (step * static_cast<double>(k)));
  }
  grid.front() = low;
  grid.back() = high;
  return grid;
}

Path::Path(const ReducedRows& fitted_rows, const PenaltyOptions& options)
    : rows(fitted_rows),
      has_free_intercept(rows.intercept && !options.penalize_intercept),
      scales_(penalized_scales(rows, options)) {}

Columns Path::penalized_x() const {
  const Index extra = mean_rows();
  if (extra == 0 && std::ranges::count(scales_, 1.0) == rows.x.columns) return rows.x;
  Columns x(rows.x.rows + extra, rows.x.columns + extra);
  if (extra == 1) {
    std::fill_n(x[0], x.rows, 0);
    x[0][0] = std::sqrt(rows.weight);
  }
  for (Index j = extra; j < x.columns; ++j) {
    const double scale = scales_[j];
    if (extra == 1) x[j][0] = x[0][0] * rows.x_mean[j - 1].high / scale;
    std::transform(rows.x[j - extra], rows.x[j - extra] + rows.x.rows, x[j] + extra,
                   [scale](double value) { return value / scale; });
  }
  return x;
}

Matrix Path::penalized_y() const {
  Matrix y(rows.y.rows + mean_rows(), rows.y.columns);
  for (Index j = 0; mean_rows() == 1 && j < y.columns; ++j)
    y[0][j] = std::sqrt(rows.weight) * rows.y_mean[j].high;
  std::ranges::copy(rows.y.values, y[mean_rows()]);
  return y;
}

// A decomposition leaves rounding in the coefficient of a column of zeros, which other rows may
// have in any units.
Matrix Path::to_coefficients(const Matrix& scaled, double y_mean) const {
  const auto is_empty = [&](Index column) {
    const Index j = column - mean_rows();
    return j >= 0 && (mean_rows() == 0 || rows.x_mean[j].high == 0) &&
           std::all_of(rows.x[j], rows.x[j] + rows.x.rows, [](double x) { return x == 0; });
  };
  const Index first = has_free_intercept ? 1 : 0;
  Matrix result(first + scaled.rows, scaled.columns);
  for (Index j = 0; j < scaled.rows; ++j) {
    if (is_empty(j)) continue;
    double* row = result[first + j];
    for (Index k = 0; k < result.columns; ++k) row[k] = scaled[j][k] / scales_[j];
    if (has_free_intercept) add_multiple(result[0], -rows.x_mean[j].high, row, result.columns);
  }
  for (Index k = 0; has_free_intercept && k < result.columns; ++k) result[0][k] += y_mean;
  return result;
}

std::vector<double> Path::gcv_of(std::vector<double> sse,
                                 const std::vector<double>& df_resid) const {
  for (std::size_t k = 0; k < sse.size(); ++k) {
    const double share = std::max(df_resid[k], 0.0) / rows.observations;
    sse[k] = share * share > 0 ? sse[k] / rows.weight / (share * share) : INFINITY;
  }
  return sse;
}

// With an intercept, the last row is for the mean. A free intercept puts the fit through the means
// of its rows, and working from those keeps the digits that a large offset would cancel.
Matrix Path::predict(const ReducedRows& at, const Matrix& fits, Index response) const {
  const Matrix x = transposed(at.x.as_rows());
  if (!at.intercept) return product(x, fits);
  Matrix slopes(at.x.columns, fits.columns);
  std::copy_n(fits[1], slopes.values.size(), slopes[0]);
  Matrix result = product(x, slopes);
  result.values.resize(++result.rows * fits.columns);
  double* means = result[at.x.rows];
  const auto gap = [&](DoubleDouble mean, DoubleDouble own) {
    return (has_free_intercept ? mean - own : mean).high;
  };
  for (Index j = 0; j < slopes.rows; ++j) {
    add_multiple(means, gap(at.x_mean[j], rows.x_mean[j]), slopes[j], fits.columns);
  }
  const double observed = response == none ? 0 : gap(at.y_mean[response], rows.y_mean[response]);
  for (Index k = 0; k < fits.columns; ++k) {
    means[k] = std::sqrt(at.weight) * (means[k] + (has_free_intercept ? 0 : fits[0][k]) - observed);
  }
  return result;
}

}  // namespace gramfit
