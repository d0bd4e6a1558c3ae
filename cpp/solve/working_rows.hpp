// Every estimator with standard errors is least squares on some rows of its own: with absorbed
// effects taken out, say, or with endogenous columns projected on their instruments. Covariances
// read those working rows, and so need know nothing of the estimator.
#pragma once

#include <memory>
#include <span>
#include <utility>

#include "design/tile_builder.hpp"
#include "solve/solution.hpp"

namespace gramfit {

class WorkingRows {
 public:
  explicit WorkingRows(Solution least_squares) : solution(std::move(least_squares)) {}
  virtual ~WorkingRows() = default;

  // The segment's rows with other dense columns, and the same weights and codes. `plan` is the
  // estimator's working plan, which may have spare columns.
  virtual std::unique_ptr<TileReader> reader(const Plan& plan, const Segment& segment,
                                             const Labels& labels) const = 0;

  // Gives the estimator's residuals on those rows. It has the estimator's design columns and
  // factorization, so scores suit both.
  Solution solution;
};

// A segment of a solution's working rows, which for least squares are the rows as they stand.
class WorkingSegment {
  std::unique_ptr<TileReader> reader_;

 public:
  WorkingSegment(const Solution& fit, const Plan& plan, const Segment& rows, const Labels& labels)
      : reader_(fit.working ? fit.working->reader(plan, rows, labels) : nullptr),
        solution(fit.as_least_squares()),
        segment{reader_ ? *reader_ : rows.reader, rows.first, rows.rows} {}

  const Solution& solution;
  Segment segment;
};

// The solution with its last design columns read from these dense columns, one each. They must be
// whole terms, and slopes.
Solution with_dense_terms(Solution solution, std::span<const Index> dense_columns);

}  // namespace gramfit
