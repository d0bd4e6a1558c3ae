// ½‖y − X b‖² + l1·‖b‖₁ + ½ l2·‖b‖², and the proof that some b minimises it.
#pragma once

#include <cmath>
#include <functional>
#include <span>
#include <vector>

#include "algebra/columns.hpp"
#include "algebra/rows.hpp"

namespace gramfit {

// The columns of X. Their trailing zeros are skipped, which halves the work for a triangular X.
class ColumnList {
 public:
  ColumnList() = default;

  // Of a column that `is_constant`, only the first `kept_rows` count. Threads may call it side by
  // side.
  ColumnList(Columns x, const std::function<bool(Index)>& is_constant, Index kept_rows,
             const Schedule& schedule);

  Index size() const { return values_.columns; }
  Index rows() const { return values_.rows; }
  double norm(Index j) const { return norms_[j]; }
  const double* operator[](Index j) const { return values_[j]; }

  double times(Index j, const double* vector) const { return dot(values_[j], vector, lengths_[j]); }
  double product(Index i, Index j) const {
    return lengths_[i] < lengths_[j] ? times(i, values_[j]) : times(j, values_[i]);
  }

  // A row for each of `some`, and a column for each of `others`.
  Matrix products(std::span<const Index> some, std::span<const Index> others) const;

  void add_to(std::vector<double>& vector, double factor, Index j) const {
    add_multiple(vector.data(), factor, values_[j], lengths_[j]);
  }

 private:
  Columns values_;
  std::vector<Index> lengths_;
  std::vector<double> norms_;
};

struct Residual {
  std::vector<double> values;
  double term_size = 0;  // ‖y‖ + Σ |bⱼ|‖xⱼ‖: what its rounding errors are relative to
};

struct Objective {
  Residual residual(std::span<const double> coefficients) const;

  // How strongly a correlation xⱼᵀr draws its coefficient from 0, in a direction that is allowed.
  // The coefficient stays 0 unless this exceeds `l1`.
  double pull(Index j, double correlation) const {
    return j < first_positive ? std::abs(correlation) : correlation;
  }

  // Minus the derivative in a coefficient of this sign.
  double slope(double correlation, double coefficient, double sign) const {
    return correlation - std::copysign(l1, sign) - (l2 * coefficient);
  }

  // Whether the duality gap, which bounds the objective's distance from its
  // minimum, is under 1e-12 of its value at 0. `correlations` are Xᵀr.
  bool is_minimum(std::span<const double> coefficients, const Residual& left,
                  std::span<const double> correlations) const;

  const ColumnList& columns;
  std::span<const double> y;
  Index first_positive;  // coefficients from here on may not be negative
  double l1 = 0;
  double l2 = 0;
};

inline double squared_length(std::span<const double> vector) {
  return dot(vector.data(), vector.data(), std::ssize(vector));
}

[[noreturn]] void refuse_unconverged();

}  // namespace gramfit
