#include "lasso/elastic_net_path.hpp"

#include <algorithm>
#include <functional>
#include <numeric>
#include <utility>

#include "algebra/product.hpp"
#include "lasso/path_solver.hpp"
#include "ridge/spectrum.hpp"

namespace gramfit {
namespace {

// The default grid's smallest penalty, as a share of its largest: usually, and at the least.
constexpr double usual_reach = 1e-3;
constexpr double furthest_reach = 1e-16;

}  // namespace

ElasticNetPath::ElasticNetPath(const ReducedRows& fitted_rows, const PenaltyOptions& options,
                               PenaltyMix mix, Schedule schedule)
    : Path(fitted_rows, options), options_(options), mix_(mix), schedule_(std::move(schedule)) {
  // With no penalty, the rounding in a constant column would serve as a predictor.
  const auto has_no_spread = [&](Index column) {
    const Index j = column - mean_rows();
    return j >= 0 && is_constant(rows.x.squares(j), rows.weight, rows.x_mean[j].high);
  };
  columns_ = ColumnList(penalized_x(), has_no_spread, mean_rows(), schedule_);
  responses_ = transposed(penalized_y());
}

Objective ElasticNetPath::objective(Index response) const {
  return {columns_, std::span(responses_[response], responses_.columns),
          columns_.size() - (mix_.positive ? rows.x.columns : 0)};
}

const ElasticNetPath::Fits& ElasticNetPath::fit(Index response, const Penalties& alphas,
                                                bool with_statistics) const {
  if (last_ && last_->response == response && last_->alphas == alphas &&
      (!with_statistics || !last_->df.empty())) {
    return *last_;
  }
  const Index count = std::ssize(alphas);
  const std::vector<double> statistics(with_statistics ? count : 0);
  Fits fits{response, alphas, Matrix(columns_.size(), count), statistics, statistics};
  std::vector<Index> order(count);
  std::iota(order.begin(), order.end(), 0);
  if (!std::ranges::is_sorted(alphas, std::greater()))
    std::ranges::stable_sort(order, std::greater(), [&](Index k) { return alphas[k]; });
  std::vector<double> amounts(count);
  std::ranges::transform(order, amounts.begin(),
                         [&](Index k) { return std::min(alphas[k] * mix_.scale(rows), 1e300); });
  Objective goal = objective(response);
  PathSolver solver(goal, mix_.l1_ratio, schedule_);
  solver.solve_each(amounts, [&](Index position, std::span<const double> values) {
    const Index k = order[position];
    for (Index j = 0; j < columns_.size(); ++j) fits.scaled[j][k] = values[j];
    if (!with_statistics) return;
    fits.sse[k] = squared_length(goal.residual(values).values) + rows.least_sse[response];
    fits.df[k] = solver.df() + (has_free_intercept ? 1 : 0);
  });
  return last_.emplace(std::move(fits));
}

Matrix ElasticNetPath::coefficients(Index response, const Penalties& alphas) const {
  return to_coefficients(fit(response, alphas, false).scaled, rows.y_mean[response].high);
}

std::vector<double> ElasticNetPath::df(Index response, const Penalties& alphas) const {
  return fit(response, alphas, true).df;
}

std::vector<double> ElasticNetPath::sse(Index response, const Penalties& alphas) const {
  return fit(response, alphas, true).sse;
}

// That of least squares. Stored rows are not reduced to their rank, so for them it is 0.
double ElasticNetPath::least_df_resid() const {
  const Index rank = std::min(columns_.rows(), columns_.size()) + (has_free_intercept ? 1 : 0);
  return rows.observations - static_cast<double>(rank);
}

// As such a fit nears every row, its SSE falls to 0 while its df stalls, and GCV would choose it.
std::vector<double> ElasticNetPath::gcv(Index response, const Penalties& alphas) const {
  const Fits& fits = fit(response, alphas, true);
  const bool may_interpolate = least_df_resid() <= 0 && mix_.l1_ratio > 0;
  std::vector<double> df_resid = fits.df;
  for (double& value : df_resid) {
    value = may_interpolate && 2 * value > rows.observations ? 0 : rows.observations - value;
  }
  return gcv_of(fits.sse, df_resid);
}

Penalties ElasticNetPath::default_grid(Index response, std::optional<double> noise) const {
  if (mix_.l1_ratio == 0) {
    Penalties grid = Spectrum(rows, options_, schedule_).default_grid(response, noise);
    for (double& alpha : grid) alpha /= mix_.scale(rows);
    return grid;
  }
  const Objective goal = objective(response);
  double pull = 0;
  double least_norm = INFINITY;
  for (Index j = 0; j < columns_.size(); ++j) {
    pull = std::max(pull, goal.pull(j, columns_.times(j, goal.y.data())));
    if (columns_.norm(j) > 0) least_norm = std::min(least_norm, columns_.norm(j));
  }
  const double top = pull > 0 ? pull / (mix_.l1_ratio * mix_.scale(rows)) : 1;
  double bottom = usual_reach * top;
  if (!noise && least_df_resid() > 0) noise = rows.least_sse[response] / least_df_resid();
  if (noise && pull > 0) {
    // About the penalty that shrinks the smallest column's coefficient by one standard error.
    const double largest_coefficient = std::sqrt(squared_length(goal.y)) / least_norm;
    const double shrinkage = mix_.l1_ratio + ((1 - mix_.l1_ratio) * largest_coefficient);
    const double harmless = std::sqrt(*noise) * least_norm / (shrinkage * mix_.scale(rows));
    if (harmless < bottom) bottom = std::max(0.1 * harmless, furthest_reach * top);
  }
  Penalties grid = geometric_grid(bottom, top);
  std::ranges::reverse(grid);
  return grid;
}

}  // namespace gramfit
