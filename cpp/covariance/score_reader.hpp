#pragma once

#include <functional>
#include <vector>

#include "covariance/combinations.hpp"
#include "covariance/fitted_parts.hpp"
#include "covariance/score_rows.hpp"

namespace gramfit {

// The scores of a part's kept rows, in the unit of `residual_unit`, a group at a time.
struct ScoreSegment {
  Index group;
  Index most_rows;

  // Appends the next few scores and their codes in the plan's `clusters`. False at the end.
  std::function<bool(ScoreRows&, CodeColumns&)> append;
};

// With `steps`, their fits take the place of the residuals; see `refinement_steps`. The part must
// then not be sparse.
void for_each_score_segment(const Plan& plan, const FittedPart& part, const ScoreFormat& format,
                            const std::function<void(const ScoreSegment&)>& visit,
                            const GroupScores* steps = nullptr);

}  // namespace gramfit
