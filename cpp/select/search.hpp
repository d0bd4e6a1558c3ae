// Searches among the subsets that hold every kept term, and the margins of each of their terms.
#pragma once

#include <vector>

#include "select/criterion.hpp"

namespace gramfit::selection {

// Takes the best step while one lowers the score, as R's `step` does. If it may drop terms it
// starts from all of them, and otherwise from the kept ones. Gives each model on the way.
std::vector<Subset> stepwise(Criterion& criterion, const std::vector<Candidate>& candidates,
                             bool may_drop, bool may_add, const Poll& poll);

// The best subset for each count of terms, from that of the kept ones up. The best of them all is
// always found, and the others unless that takes long.
std::vector<Subset> best_subsets(Criterion& criterion, const std::vector<Candidate>& candidates,
                                 const Poll& poll);

// The kept terms and then the others, each in their order.
inline std::vector<Index> kept_first(const std::vector<Candidate>& candidates) {
  std::vector<Index> order;
  for (const bool is_kept : {true, false}) {
    for (Index t = 0; t < std::ssize(candidates); ++t) {
      if (candidates[t].is_kept == is_kept) order.push_back(t);
    }
  }
  return order;
}

}  // namespace gramfit::selection
