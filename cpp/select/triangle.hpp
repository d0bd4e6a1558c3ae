#pragma once

#include <span>
#include <vector>

#include "validation/reduced_rows.hpp"

namespace gramfit::selection {

// How well some terms fit, and with how many independent columns.
struct SubsetFit {
  double sse;
  Index rank;
};

// What decides whether a column is redundant among some others.
struct ColumnScale {
  double resolution;  // as in `Sums`
  double distance;    // from the span of the other columns that the full model keeps, or NaN
};

// The R of a QR factorization of some terms' columns and the response, perhaps after other terms
// have been projected out. It gives the fit of each leading part of its terms. Terms change places
// by Givens's rotations, so any subset is fitted as accurately as by QR.
class Triangle {
 public:
  Triangle() = default;

  // All the terms, in order.
  Triangle(const ReducedRows& rows, std::span<const Index> widths,
           std::span<const ColumnScale> scales);

  // Becomes the terms at `positions` of another, with that one's first `projected` terms taken out.
  void assign(const Triangle& from, Index projected, std::span<const Index> positions);

  const std::vector<Index>& terms() const { return terms_; }
  Index size() const { return std::ssize(terms_); }
  Index first_column(Index position) const { return starts_[position]; }
  Index width(Index position) const { return starts_[position + 1] - starts_[position]; }

  // With the first `count` terms, and those that were projected out.
  SubsetFit fit(Index count) const { return {sse_[count], projected_rank_ + ranks_[count]}; }

  // The fit of the first `count` terms without each of them.
  void fit_without_each(Index count, std::vector<SubsetFit>& fits) const;

  // By column, with 0 where redundant.
  void solve(std::vector<double>& slopes) const;

 private:
  double* operator[](Index row) { return &values_[row * stride_]; }
  const double* operator[](Index row) const { return &values_[row * stride_]; }
  Index columns() const { return stride_ - 1; }

  void triangularize(Index rows, double unreached_sse);
  void rotate(Index row, Index column);
  double loss(Index position, Index end, std::vector<double>& work) const;

  std::vector<Index> terms_;
  std::vector<Index> starts_;  // these three are by the count of leading terms
  std::vector<Index> ranks_;
  std::vector<double> sse_;
  std::vector<double> tolerances_;  // by column
  std::vector<Index> heights_;      // from which a column holds zeros
  std::vector<double> values_;      // by rows, with the response last
  Index stride_ = 1;
  Index projected_rank_ = 0;
};

}  // namespace gramfit::selection
