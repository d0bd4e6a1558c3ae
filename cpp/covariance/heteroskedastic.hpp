// HC0 to HC3, whose meat is the reweighted sums and the rows that those leave out.
#pragma once

#include <span>
#include <vector>

#include "covariance/reweighted_sums.hpp"

namespace gramfit {

// One response. `exact` are the rows' plain sums by the exact kernel, which are needed only if rows
// were set aside.
struct ReweightedFit {
  const Solutions& solutions;
  const Sums& reweighted;
  std::vector<HighLeverageRow> set_aside;
  const Sums* exact;
};

// `corrected` multiplies the covariance by n / (n − rank).
std::vector<GroupScores> heteroskedastic_scores(std::span<ReweightedFit> fits, int power,
                                                bool corrected, const Schedule& schedule);

}  // namespace gramfit
