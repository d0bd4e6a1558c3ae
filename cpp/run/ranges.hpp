// Work on numbered things that are not rows, such as groups or the columns of a matrix.
#pragma once

#include <functional>

#include "run/scheduler.hpp"

namespace gramfit {

inline constexpr Index range_length = 128;

void run_several_ranges(Index count, const Schedule& schedule,
                        const std::function<void(Index, Index)>& work);

// Covers [0, count) with calls of `work(first, last)`, each but the last of `range_length`.
template <typename Work>
void run_ranges(Index count, const Schedule& schedule, const Work& work) {
  if (count > range_length) {
    run_several_ranges(count, schedule, work);
  } else if (count > 0) {
    work(0, count);
  }
}

}  // namespace gramfit
