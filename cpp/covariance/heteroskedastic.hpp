// HC0 to HC3. The meat is the cross-products of the rows, each weighted by its squared residual
// over (1 − leverage) to some power.
#pragma once

#include <memory>
#include <utility>
#include <vector>

#include "accumulate/pass.hpp"
#include "estimate/solutions.hpp"

namespace gramfit {

// A row whose leverage is so near 1 that a pass cannot tell how near.
struct HighLeverageRow {
  Index group;
  SparseRow design;
  DoubleDouble response;
  double weight;
};

struct ReweightedSums {
  Sums sums;  // without the rows that are set aside
  std::vector<HighLeverageRow> set_aside;
};

ReweightedSums sum_reweighted(const std::shared_ptr<const Plan>& plan, Source& source,
                              const Schedule& schedule, const Solutions& solutions, int power);

// `exact` are the rows' plain sums by the exact kernel, which are needed only if rows were set
// aside. `corrected` multiplies the covariance by n / (n − rank).
GroupScores heteroskedastic_scores(const Solutions& solutions, const Sums& reweighted,
                                   std::vector<HighLeverageRow> set_aside, const Sums* exact,
                                   int power, bool corrected, const Schedule& schedule);

}  // namespace gramfit
