#include "run/ranges.hpp"

#include <algorithm>
#include <utility>

#include "run/each.hpp"

namespace gramfit {
namespace {

struct Range final : Part {
  Range(Index start, Index count) : first(start), batch{count, {}} {}
  const Batch& decode() override { return batch; }
  std::string locate(Index /*row*/) const override { return {}; }
  Index bytes() const override { return 0; }

  Index first;
  Batch batch;
};

struct Ranges final : Source {
  explicit Ranges(Index total) : count(total) {}
  std::unique_ptr<Part> next(Index least_rows) override {
    const Index length = std::min(least_rows, count - position);
    if (length == 0) return nullptr;
    return std::make_unique<Range>(std::exchange(position, position + length), length);
  }

  Index count;
  Index position = 0;
};

}  // namespace

void run_with_threads(const Schedule& schedule, const std::function<void(const Schedule&)>& work) {
  if (schedule.within != nullptr) {
    work(schedule);
    return;
  }
  Ranges one(1);
  run_pass(one, 1, schedule, [&](const Part&, const Batch&, Job& job) {
    work({1, {}, {}, &job});
    return Finish();
  });
}

void run_several_ranges(Index count, const Schedule& schedule,
                        const std::function<void(Index, Index)>& work) {
  if (schedule.within != nullptr) {
    schedule.within->check();
    schedule.within->share(((count - 1) / range_length) + 1, [&](Index number) {
      work(number * range_length, std::min(count, (number + 1) * range_length));
    });
    return;
  }
  // A pass first polls after an interval, which a run of short ones would never reach.
  if (schedule.poll) schedule.poll();
  Ranges ranges(count);
  run_pass(ranges, range_length, schedule, [&](const Part& part, const Batch& batch, Job&) {
    const Index first = static_cast<const Range&>(part).first;
    work(first, first + batch.rows);
    return Finish();
  });
}

void run_each_polling(Index count, const Schedule& schedule,
                      const std::function<void(Index, const Schedule&)>& work) {
  Ranges ranges(count);
  run_pass(ranges, 1, schedule, [&](const Part& part, const Batch&, Job& job) {
    work(static_cast<const Range&>(part).first, {1, [&job] { job.check(); }, {}});
    return Finish();
  });
}

}  // namespace gramfit
