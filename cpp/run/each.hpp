#pragma once

#include "run/ranges.hpp"

namespace gramfit {

// Calls `work` with each number under `count`, for jobs so long that each is worth a thread.
template <typename Work>
void run_each(Index count, const Schedule& schedule, const Work& work) {
  run_ranges(count * range_length, schedule,
             [&](Index first, Index /*last*/) { work(first / range_length); });
}

// The same, for jobs so long that they must be interruptible. Each is given a schedule of one
// thread, whose poll throws once the work is to stop.
void run_each_polling(Index count, const Schedule& schedule,
                      const std::function<void(Index, const Schedule&)>& work);

// Calls `work` with a schedule whose ranges all use the same threads, and need not start their own.
void run_with_threads(const Schedule& schedule, const std::function<void(const Schedule&)>& work);

}  // namespace gramfit
