// The pass of HC0 to HC3: the cross-products of the rows, each weighted by its squared residual
// over (1 − leverage) to some power.
#pragma once

#include <memory>
#include <vector>

#include "accumulate/sums.hpp"
#include "covariance/fitted_parts.hpp"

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

// For each response. `summed` is the pass's plan without its later responses, folds and clusters.
std::vector<ReweightedSums> sum_reweighted(FittedPass pass,
                                           const std::shared_ptr<const Plan>& summed, int power,
                                           Source& source, const Schedule& schedule);

}  // namespace gramfit
