#pragma once

#include <optional>

#include "accumulate/method.hpp"
#include "accumulate/moments.hpp"
#include "design/tile.hpp"
#include "kernels/exact_gram.hpp"
#include "run/scheduler.hpp"

namespace gramfit {

bool is_worth_trying_fast(Index rows, Index width);

// Sums segments, each with the cheapest kernel that keeps the promised accuracy.
//
// The fast kernel's sums stand if the unit-diagonal cross-products of [1 X y], less the columns
// that are constant, have no eigenvalue under 1e-5. Its errors are then about 1e-11 of the sums in
// every direction, and that stays true of any total of such sums. Other segments are summed again,
// exactly. So are small ones, and those with factors, whose conditioning is not known until the
// end.
class Summer {
 public:
  Summer(const Plan& plan, Index most_rows, Method method, Job& job);

  Moments sum(const Segment& segment);

  // Adds to sums that have room for the segment's weight, and the same level codes.
  void sum_exactly(const Segment& segment, Moments& moments);

 private:
  bool choose_shift(const Segment& segment, Moments& moments) const;
  void sum_fast(const Segment& segment, Moments& moments);
  void sum_by_qr(const Segment& segment, Moments& moments);
  ExactGram& exact_kernel(bool weighted);

  const Plan& plan_;
  Index tile_length_;
  Method method_;
  Job& job_;
  std::optional<ExactGram> unweighted_;
  std::optional<ExactGram> weighted_;
};

}  // namespace gramfit
