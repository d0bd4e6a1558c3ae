#include "validation/reduced_rows.hpp"

#include <algorithm>
#include <cmath>

#include "algebra/product.hpp"
#include "solve/root.hpp"

namespace gramfit {
namespace {

// A column that varies by less than this share of its mean is constant but for rounding.
constexpr double rounding = 0x1p-47;

}  // namespace

bool is_constant(double squares, double weight, double mean) {
  return std::sqrt(squares) / std::sqrt(weight) <= rounding * std::abs(mean);
}

double standard_scale(double squares, double weight, double mean) {
  return is_constant(squares, weight, mean) ? 1 : std::sqrt(squares) / std::sqrt(weight);
}

ReducedRows::ReducedRows(const Plan& plan, const Layout& layout, const WeightTotals& totals)
    : intercept(layout.intercept),
      weight(totals.weight),
      observations(totals.observations(plan.frequency_weights)) {}

ReducedRows::ReducedRows(const Sums& sums, const Moments& moments, const Layout& layout,
                         const Schedule& schedule)
    : ReducedRows(sums.plan(), layout, moments.totals) {
  are_independent = true;
  const Root whole = stable_root(sums, moments, layout, schedule);
  const Matrix& upper = whole.upper;
  const Index slopes = layout.width - (intercept ? 1 : 0);
  const Index responses = upper.columns - slopes;
  x_mean.reserve(slopes);
  for (Index j = 0; j < upper.columns; ++j) {
    (j < slopes ? x_mean : y_mean).push_back({whole.means[j], whole.mean_remainders[j]});
  }
  // A redundant column has left a row of zeros.
  const auto has_slopes = [&](Index i) {
    return std::any_of(upper[i], upper[i] + slopes, [](double value) { return value != 0; });
  };
  Index rank = 0;
  for (Index i = 0; i < slopes; ++i) rank += has_slopes(i) ? 1 : 0;
  x = Columns(rank, slopes);
  y = Matrix(rank, responses);
  least_sse.resize(responses);
  for (Index i = 0, kept = 0; i < upper.rows; ++i) {
    const double* sides = upper[i] + slopes;
    if (i < slopes && has_slopes(i)) {
      for (Index j = 0; j < slopes; ++j) x[j][kept] = upper[i][j];
      std::copy_n(sides, responses, y[kept++]);
    } else {
      for (Index j = 0; j < responses; ++j) least_sse[j] += sides[j] * sides[j];
    }
  }
}

std::vector<double> ReducedRows::scales() const {
  std::vector<double> result = x.squares();
  for (Index j = 0; j < x.columns; ++j)
    result[j] = standard_scale(result[j], weight, x_mean[j].high);
  return result;
}

std::vector<double> ReducedRows::sse(Matrix predictions, Index response) const {
  for (Index i = 0; i < y.rows; ++i) {
    for (Index k = 0; k < predictions.columns; ++k) predictions[i][k] -= y[i][response];
  }
  std::vector<double> result = column_squares(predictions);
  for (double& value : result) value += least_sse[response];
  return result;
}

double ReducedRows::sst(Index response) const {
  double sum = least_sse[response];
  for (Index i = 0; i < y.rows; ++i) sum += y[i][response] * y[i][response];
  return sum;
}

Sums with_codes_of(const Sums& model, const Sums& sums) {
  Sums result(sums.shared_plan());
  result.levels = model.levels;
  result.merge(sums);
  return result;
}

}  // namespace gramfit
