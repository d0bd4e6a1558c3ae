// How far a new row may stray from the dependence behind a redundant column, and still be
// predicted.
#pragma once

#include "design/plan.hpp"
#include "solve/design.hpp"

namespace gramfit {

class Doubts {
 public:
  // The design must be factored.
  Doubts(const Design& design, const Plan& plan);

  // Whether the columns before this slope already fit every row. Its dependence then holds exactly,
  // and no rounding of the data can hide in it.
  bool is_exact(Index slope) const { return slope >= first_exact_; }

  // How far the fitted rows may be from the dependence as it was computed, as a norm.
  double of(Index slope) const;

 private:
  const Design& design_;
  Index first_exact_ = 0;
};

}  // namespace gramfit
