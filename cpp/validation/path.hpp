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
  explicit Path(const ReducedRows& fitted_rows) : rows(fitted_rows) {}
  virtual ~Path() = default;

  // A row for each design column, and a column for each penalty.
  virtual Matrix coefficients(Index response, const Penalties& alphas) const = 0;

  // The effective degrees of freedom at each penalty, with the intercept.
  virtual std::vector<double> df(Index response, const Penalties& alphas) const = 0;

  const ReducedRows& rows;
};

// Threads may call it side by side.
using PathFitter = std::function<std::unique_ptr<Path>(const ReducedRows&, const Schedule&)>;

}  // namespace gramfit
