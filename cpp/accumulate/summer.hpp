#pragma once

#include <functional>
#include <optional>

#include "accumulate/method.hpp"
#include "accumulate/moments.hpp"
#include "accumulate/rounded_sums.hpp"
#include "accumulate/table_sums.hpp"
#include "design/tile.hpp"
#include "kernels/exact_gram.hpp"
#include "run/scheduler.hpp"

namespace gramfit {

bool is_worth_trying_fast(const Plan& plan, Index rows);

// Sums segments, each with the cheapest kernel that keeps the promised accuracy.
//
// The fast kernel's sums stand if they pass the test of conditioning.hpp. If they fail, the
// products of the dependent columns are summed again exactly, and the rest are tested again. If
// that fails too, the whole segment is summed exactly. So are small ones, and those with slopes in
// their cells.
class Summer {
 public:
  // With `by_cell`, each segment lies in one cell, and its tables are left for the caller to fill.
  // The `labels` of the rows' codes let tables be summed more quickly.
  Summer(const Plan& plan, Index most_rows, Method method, Job& job, bool by_cell = false,
         const Labels* labels = nullptr);

  Moments sum(const Segment& segment);

  // The steps of `sum`, for a caller that feeds the fast kernel itself. `start` gives nothing if no
  // row of the segment is kept. `settle` asks for the rows only if it must read them again.
  bool tries_fast(Index rows) const;
  std::optional<RoundedSums> start(const Segment& first_rows, Index rows) const;
  Moments settle(RoundedSums& rounded, const std::function<Segment()>& segment);

  // Adds to sums that have room for the segment's weight, and the same level codes.
  void sum_exactly(const Segment& segment, Moments& moments);

 private:
  void add_fast(const Segment& segment, RoundedSums& rounded);
  Moments sum_accurately(const Segment& segment, Moments empty);
  void sum_by_qr(const Segment& segment, Moments& moments);
  ExactGram& exact_kernel(bool weighted);
  ExactGram& load(const Tile& tile, const double* shift);

  const Plan& plan_;
  Index tile_length_;
  Method method_;
  bool has_cells_;
  const Labels* labels_;
  Job& job_;
  std::optional<ExactGram> unweighted_;
  std::optional<ExactGram> weighted_;
  std::optional<TableSums::Work> table_work_;
};

}  // namespace gramfit
