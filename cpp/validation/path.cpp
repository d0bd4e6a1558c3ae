#include "validation/path.hpp"

#include <algorithm>
#include <cmath>

#include "algebra/product.hpp"
#include "algebra/rows.hpp"

namespace gramfit {

// With an intercept, the last row is for the mean. A free intercept puts the fit through the means
// of its rows, and working from those keeps the digits that a large offset would cancel.
Matrix Path::predict(const ReducedRows& at, const Matrix& fits, Index response) const {
  if (!at.intercept) return product(at.x, fits);
  Matrix slopes(at.x.columns, fits.columns);
  std::copy_n(fits[1], slopes.values.size(), slopes[0]);
  Matrix result = product(at.x, slopes);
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
