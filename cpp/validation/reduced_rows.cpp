#include "validation/reduced_rows.hpp"

#include <algorithm>
#include <cmath>

#include "algebra/product.hpp"
#include "algebra/rows.hpp"

namespace gramfit {
namespace {

// A column that varies by less than this share of its mean is constant but for rounding.
constexpr double rounding = 0x1p-47;

}  // namespace

ReducedRows::ReducedRows(const Sums& sums, const Layout& layout, const Schedule& schedule)
    : intercept(layout.intercept) {
  const WeightTotals totals = sums.totals();
  weight = totals.weight;
  observations = sums.plan().frequency_weights ? weight : static_cast<double>(totals.rows);
  const Root whole = root(sums, layout, schedule);
  const Matrix& upper = whole.upper;
  const Index slopes = layout.width - (intercept ? 1 : 0);
  const Index responses = upper.columns - slopes;
  x_mean.assign(whole.means.begin(), whole.means.begin() + slopes);
  y_mean.assign(whole.means.begin() + slopes, whole.means.end());
  // A redundant column has left a row of zeros.
  Index rank = 0;
  for (Index i = 0; i < slopes; ++i) rank += upper[i][i] != 0 ? 1 : 0;
  x = Matrix(rank, slopes);
  y = Matrix(rank, responses);
  least_sse.resize(responses);
  for (Index i = 0, kept = 0; i < upper.rows; ++i) {
    const double* sides = upper[i] + slopes;
    if (i < slopes && upper[i][i] != 0) {
      std::copy_n(upper[i], slopes, x[kept]);
      std::copy_n(sides, responses, y[kept++]);
    } else {
      for (Index j = 0; j < responses; ++j) least_sse[j] += sides[j] * sides[j];
    }
  }
}

std::vector<double> ReducedRows::scales() const {
  std::vector<double> result = column_squares(x);
  for (Index j = 0; j < x.columns; ++j) {
    const double deviation = std::sqrt(result[j]) / std::sqrt(weight);
    result[j] = deviation > rounding * std::abs(x_mean[j]) ? deviation : 1;
  }
  return result;
}

// With an intercept, the last row is for the mean.
Matrix ReducedRows::fits(const Matrix& coefficients) const {
  if (!intercept) return product(x, coefficients);
  const Index count = coefficients.columns;
  Matrix slopes(x.columns, count);
  std::copy_n(coefficients[1], slopes.values.size(), slopes[0]);
  Matrix result = product(x, slopes);
  result.values.resize(++result.rows * count);
  double* means = result[x.rows];
  for (Index j = 0; j < x.columns; ++j) add_multiple(means, x_mean[j], slopes[j], count);
  for (Index k = 0; k < count; ++k) means[k] = std::sqrt(weight) * (coefficients[0][k] + means[k]);
  return result;
}

std::vector<double> ReducedRows::sse(Matrix fitted, Index response) const {
  for (Index i = 0; i < fitted.rows; ++i) {
    const double observed = i < y.rows ? y[i][response] : std::sqrt(weight) * y_mean[response];
    for (Index k = 0; k < fitted.columns; ++k) fitted[i][k] -= observed;
  }
  std::vector<double> result = column_squares(fitted);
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
