// Where a design's columns stand in rows of scores. Numbers are measured from the design's origin,
// so that doubles serve for a design that is well conditioned about it.
#pragma once

#include <cmath>
#include <vector>

#include "covariance/score_rows.hpp"
#include "estimate/solutions.hpp"

namespace gramfit {

// Residuals are divided by this before they are squared, which keeps the sums in range.
// It is 0 for an exact fit.
inline double residual_unit(const Solution& solution) {
  const double unit = std::sqrt(solution.sse) * std::sqrt(solution.design->mean_weight);
  return unit == 0 ? 0 : std::ldexp(1.0, std::ilogb(unit));
}
inline double residual_scale(const Solution& solution) {
  return solution.sse == 0 ? 0 : 1 / residual_unit(solution);
}

// The factors' columns are dense up to `most_dense_levels` of them. With `is_sparse`, so are only
// those numbers that have an origin.
ScoreFormat choose_format(const Solutions& solutions, Index most_dense_levels, bool is_sparse,
                          const Schedule& schedule);

struct ScoreColumns {
  struct Number {
    Index column;        // of the design
    Index dense_column;  // of the tile
    double origin;
  };

  ScoreColumns(const Design& columns_design, const ScoreFormat& format);

  // `factor` times a row of scores, over the design's own columns. `cells` has those entries
  // already, and `dense_value(j)` gives the rest.
  template <typename Value>
  SparseRow to_design(SparseRow cells, Value&& dense_value, double factor) const {
    for (Index j = 0; j < std::ssize(dense); ++j) cells.push_back({dense[j], dense_value(j)});
    from_zero(cells, factor);
    return cells;
  }

  // The same for one of some rows whose cells are compact.
  SparseRow to_design(const ScoreRows& rows, Index row, double factor) const;

  const Design& design;
  std::vector<Number> numbers;
  std::vector<Index> dense;   // the design column of each dense value
  std::vector<Index> places;  // the reverse, with `none` for the columns of cells

 private:
  void from_zero(SparseRow& row, double factor) const;
};

}  // namespace gramfit
