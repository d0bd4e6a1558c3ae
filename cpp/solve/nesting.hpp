// Which columns of a large factor's interactions are solved with their level, and not as slopes.
#pragma once

#include <memory>
#include <vector>

#include "solve/design.hpp"

namespace gramfit {

class Nesting {
 public:
  // It starts with all that may be nested, in an arrangement that has none.
  explicit Nesting(const Arrangement& whole);

  // Null if no column is nested.
  std::shared_ptr<const Arrangement> arrangement() const;

  // Only slopes can be redundant, and those must be the ones that the order of the columns gives.
  // This makes slopes of the columns that stand in the way in a design of `arrangement()`. False if
  // there are none.
  bool revise(const Design& design);

 private:
  const Arrangement& whole_;
  std::vector<Index> owners_;  // each slope's level in `whole_`, or `none` if it stays a slope
  Index revisions_ = 0;
};

}  // namespace gramfit
