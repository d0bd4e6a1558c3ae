// The fits of groups without factors, side by side in one array. A prediction then costs one read
// from memory, where a `Solution` is scattered over a dozen.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "run/scheduler.hpp"
#include "solve/solution.hpp"

namespace gramfit {

class Solutions;

// Whether so much cancels in a solution's fits that they need double-double.
inline bool fit_cancels(const Solution& solution) {
  const double size = solution.design->columns[solution.position()].norm;
  return solution.term_size > most_cancellation_in_double * size;
}

class FlatFits {
 public:
  // `layout` is that of every group.
  FlatFits(const Solutions& solutions, std::shared_ptr<const Layout> layout);

  const Layout& layout() const { return *layout_; }

  // Solves those of these groups that are new. Those whose fit needs more than `fit` holds become
  // `none`. Threads may share this.
  void prepare(std::span<std::int32_t> groups, Job& job) const;

  // The response's origin and the effect, then the slope and origin of each column of numbers.
  const double* fit(Index group) const { return values_.get() + (group * length_); }

 private:
  enum class State : std::uint8_t { unsolved, being_solved, flat, other };

  State solve(Index group) const;

  const Solutions& solutions_;
  std::shared_ptr<const Layout> layout_;
  Index length_;
  std::unique_ptr<double[]> values_;  // untouched, and so free, until a group is solved
  mutable std::vector<std::atomic<State>> states_;
};

}  // namespace gramfit
