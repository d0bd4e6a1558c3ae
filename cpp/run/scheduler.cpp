#include "run/scheduler.hpp"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <deque>
#include <exception>
#include <limits>
#include <mutex>
#include <system_error>
#include <thread>
#include <utility>

#include "columns/errors.hpp"

namespace gramfit {
namespace {

using Clock = std::chrono::steady_clock;
using Lock = std::unique_lock<std::mutex>;
constexpr std::chrono::milliseconds poll_interval{50};

// With more threads than this, the calling thread has enough to do in feeding the others.
constexpr Index most_threads_with_caller = 4;

struct Cancelled : std::exception {};

class Pass {
 public:
  Pass(const Schedule& schedule, const Consumer& consume)
      : schedule_(schedule),
        consume_(consume),
        caller_works_(schedule.threads <= most_threads_with_caller),
        worker_limit_(schedule.threads - (caller_works_ ? 1 : 0)),
        window_(worker_limit_ == 0 ? 1 : schedule.threads + 2 + (schedule.threads / 4)) {}

  ~Pass() {
    if (workers_.empty()) return;
    {
      const Lock lock(mutex_);
      last_wanted_ = -1;
    }
    queued_.notify_all();
    advanced_.notify_all();
    for (std::thread& worker : workers_) worker.join();
  }

  void run(Source& source, Index least_rows) {
    Lock lock(mutex_);
    while (!source_ended_ || !tasks_.empty()) {
      const bool has_room = !source_ended_ && std::ssize(tasks_) < window_ && !failing();
      if (!tasks_.empty() && tasks_.front().done) {
        finish_first(lock);
      } else if (has_room) {
        fetch(source, least_rows, lock);
      } else if (can_start() && (caller_works_ || workers_.empty())) {
        work_on_next(lock);
      } else if (can_help() && caller_works_) {
        help(*shared_.front(), lock);
      } else {
        advanced_.wait_for(lock, poll_interval);
        lock.unlock();
        calls_skipped_ = 0;
        poll();
        lock.lock();
      }
    }
    if (source_error_) std::rethrow_exception(source_error_);
  }

 private:
  struct Task final : Job {
    Task(Pass& owner, Index position, std::unique_ptr<Part> rows_to_do)
        : pass(owner), number(position), part(std::move(rows_to_do)) {}

    void check() override {
      if (number > pass.last_wanted_.load(std::memory_order_relaxed)) throw Cancelled();
      if (std::this_thread::get_id() == pass.caller_) pass.poll();
    }

    Index rows_before() override {
      Lock lock(pass.mutex_);
      pass.advanced_.wait(lock,
                          [&] { return number < pass.placed_ || number > pass.last_wanted_; });
      if (number >= pass.placed_) throw Cancelled();
      return first_row;
    }

    void share(Index count, const std::function<void(Index)>& work) override {
      // While every thread is busy, taking the lock for each number would only hold them up.
      if (count > 1 && (done || pass.working_ < pass.schedule_.threads)) {
        pass.share({work, count, done});
        return;
      }
      for (Index i = 0; i < count; ++i) work(i);
    }

    Pass& pass;
    Index number;
    std::unique_ptr<Part> part;
    Index rows = -1;
    Index first_row = 0;
    Finish finish;
    std::exception_ptr error;
    bool done = false;
  };

  struct SharedWork {
    const std::function<void(Index)>& work;
    Index count;
    bool is_urgent;
    Index started = 0;
    Index running = 0;
    std::exception_ptr error = nullptr;
  };

  bool can_help() const { return !shared_.empty() && (shared_.front()->is_urgent || !can_start()); }
  bool failing() const { return last_wanted_ < std::numeric_limits<Index>::max(); }
  Index fetched() const { return finished_ + std::ssize(tasks_); }
  bool can_start() const { return started_ < fetched() && started_ <= last_wanted_; }

  void poll() {
    // Reading the clock for each narrow tile would be felt, so quick calls skip more and more.
    if (++calls_ <= calls_skipped_) return;
    calls_ = 0;
    const Clock::time_point now = Clock::now();
    const bool quick = now - std::exchange(last_call_, now) < std::chrono::microseconds(30);
    calls_skipped_ = quick ? std::min<Index>(calls_skipped_ + 1, 15) : 0;
    if (next_poll_ == Clock::time_point{}) next_poll_ = now + poll_interval;
    if (now < next_poll_ || !schedule_.poll) return;
    next_poll_ = now + poll_interval;
    try {
      schedule_.poll();
    } catch (...) {
      interruption_ = std::current_exception();
      throw;
    }
  }

  void fetch(Source& source, Index least_rows, Lock& lock) {
    lock.unlock();
    std::unique_ptr<Part> part;
    try {
      part = source.next(least_rows);
    } catch (const DataError&) {
      source_error_ = std::current_exception();  // an earlier part may hold the cause
    }
    lock.lock();
    source_ended_ = part == nullptr;
    if (source_ended_) return;
    tasks_.emplace_back(*this, fetched(), std::move(part));
    queued_.notify_one();
    // A lone part needs no thread, and many need no more than one each.
    while (fetched() > 1 && std::ssize(workers_) < std::min(worker_limit_, fetched())) add_worker();
  }

  void add_worker() {
    try {
      workers_.emplace_back([this] {
        Lock lock(mutex_);
        while (true) {
          queued_.wait(lock, [&] { return can_help() || can_start() || failing(); });
          if (can_help()) {
            help(*shared_.front(), lock);
          } else if (can_start()) {
            work_on_next(lock);
          } else {
            return;
          }
        }
      });
    } catch (const std::system_error&) {
      worker_limit_ = std::ssize(workers_);  // the process may have no more
    }
  }

  void work_on_next(Lock& lock) {
    Task& task = tasks_[started_++ - finished_];
    ++working_;
    lock.unlock();
    try {
      const Batch& batch = task.part->decode();
      place(task, batch.rows);
      task.finish = consume_(*task.part, batch, task);
    } catch (...) {
      task.error = std::current_exception();
    }
    lock.lock();
    --working_;
    task.done = true;
    if (task.error) last_wanted_ = std::min<Index>(last_wanted_, task.number);
    advanced_.notify_all();
    if (std::this_thread::get_id() == caller_ && interruption_) {
      std::rethrow_exception(interruption_);
    }
  }

  void share(SharedWork shared) {
    Lock lock(mutex_);
    // Once the pass is failing, its destructor may be joining the workers.
    while (!failing() && std::ssize(workers_) < std::min(worker_limit_, shared.count)) add_worker();
    shared_.insert(shared.is_urgent ? shared_.begin() : shared_.end(), &shared);
    queued_.notify_all();
    advanced_.notify_all();
    while (shared.started < shared.count) help(shared, lock);
    advanced_.wait(lock, [&] { return shared.running == 0; });
    if (shared.error) std::rethrow_exception(shared.error);
  }

  void help(SharedWork& shared, Lock& lock) {
    const Index number = shared.started++;
    if (shared.started == shared.count) std::erase(shared_, &shared);
    if (shared.error) return;
    ++shared.running;
    lock.unlock();
    std::exception_ptr error;
    try {
      shared.work(number);
    } catch (...) {
      error = std::current_exception();
    }
    lock.lock();
    if (!shared.error) shared.error = error;
    if (--shared.running == 0) advanced_.notify_all();
  }

  void place(Task& decoded, Index rows) {
    const Lock lock(mutex_);
    decoded.rows = rows;
    for (; placed_ < fetched() && tasks_[placed_ - finished_].rows >= 0; ++placed_) {
      Task& task = tasks_[placed_ - finished_];
      task.first_row = std::exchange(rows_placed_, rows_placed_ + task.rows);
    }
    advanced_.notify_all();
  }

  void finish_first(Lock& lock) {
    Task& task = tasks_.front();
    lock.unlock();
    if (task.error) std::rethrow_exception(task.error);
    if (task.finish) std::exchange(task.finish, nullptr)();
    if (schedule_.progress) schedule_.progress(task.part->bytes());
    task.part.reset();
    if (finished_ > 0) poll();
    lock.lock();
    tasks_.pop_front();
    ++finished_;
  }

  const Schedule& schedule_;
  const Consumer& consume_;
  const std::thread::id caller_ = std::this_thread::get_id();
  bool caller_works_;
  Index worker_limit_;
  Index window_;  // the most parts in flight
  Clock::time_point next_poll_;
  Clock::time_point last_call_;
  Index calls_ = 0;
  Index calls_skipped_ = 0;
  bool source_ended_ = false;
  std::exception_ptr source_error_;
  std::exception_ptr interruption_;
  std::vector<std::thread> workers_;

  std::mutex mutex_;
  std::condition_variable queued_;
  std::condition_variable advanced_;
  std::deque<Task> tasks_;
  std::vector<SharedWork*> shared_;  // that has numbers left to start
  std::atomic<Index> working_ = 0;   // on a part of their own
  Index finished_ = 0;
  Index placed_ = 0;
  Index started_ = 0;
  Index rows_placed_ = 0;
  std::atomic<Index> last_wanted_ = std::numeric_limits<Index>::max();
};

}  // namespace

void run_pass(Source& source, Index least_rows, const Schedule& schedule, const Consumer& consume) {
  Pass(schedule, consume).run(source, least_rows);
}

}  // namespace gramfit
