#pragma once

#include <optional>
#include <vector>

#include "lasso/cholesky.hpp"
#include "lasso/objective.hpp"

namespace gramfit {

// A residual under this share of the terms that cancel in it is taken for rounding.
inline constexpr double dependence_share = 0x1p-36;

// The columns whose coefficients are free to move, and the factor of XᵀX + ridge·I among them.
class ActiveSet {
 public:
  explicit ActiveSet(const ColumnList& columns) : columns_(columns) {}

  Index size() const { return std::ssize(members_); }
  const std::vector<Index>& members() const { return members_; }
  const UpdatedCholesky& factor() const { return factor_; }

  // Gives the members that had to leave, because with this ridge the others determine them.
  std::vector<Index> set_ridge(double ridge, const Schedule& schedule);

  // Adds a column, unless the members determine it. It then gives their combination that does.
  // `known` are its products with the first members.
  std::optional<std::vector<double>> add(Index column, std::span<const double> known = {});

  void remove(Index position);

 private:
  double refine(Index column, std::vector<double>& combination) const;

  const ColumnList& columns_;
  double ridge_ = 0;
  std::vector<Index> members_;
  GrowingTriangle products_;
  UpdatedCholesky factor_;
};

}  // namespace gramfit
