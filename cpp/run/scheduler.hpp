// The only scheduler. Parts are worked on side by side and finished in their order, so the count
// of threads changes no result. Threads last for one pass, which keeps `fork` safe.
#pragma once

#include <functional>

#include "columns/source.hpp"

namespace gramfit {

// The work on one part, as its consumer sees it.
class Job {
 public:
  // Throws if the pass was interrupted or an earlier part failed. Cheap enough for every tile.
  virtual void check() = 0;

  // The count of rows in all earlier parts. Waits until they are decoded.
  virtual Index rows_before() = 0;

  // Calls `work` with each number under `count`, helped by threads that have nothing else to do.
  // The part's Finish may use this too, and then gets help before any new part is started.
  virtual void share(Index count, const std::function<void(Index)>& work) = 0;

 protected:
  ~Job() = default;
};

// Runs on the calling thread, in the order of the parts, while its part still exists.
using Finish = std::function<void()>;

// Runs on any thread. It may return an empty Finish.
using Consumer = std::function<Finish(const Part&, const Batch&, Job&)>;

// Throws to stop the work. It is called on the calling thread alone.
using Poll = std::function<void()>;

struct Schedule {
  Index threads = 1;
  Poll poll;
  std::function<void(Index bytes)> progress;
  Job* within = nullptr;  // if set, ranges are shared among the threads of its pass
};

// Of several parts that fail, the earliest gives the error.
void run_pass(Source& source, Index least_rows, const Schedule& schedule, const Consumer& consume);

}  // namespace gramfit
