#include "estimate/flat_fits.hpp"

#include <thread>

#include "estimate/solutions.hpp"

namespace gramfit {

FlatFits::FlatFits(const Solutions& solutions, std::shared_ptr<const Layout> layout)
    : solutions_(solutions),
      layout_(std::move(layout)),
      length_(2 + (2 * layout_->plain.slope_count())),
      values_(std::make_unique_for_overwrite<double[]>(solutions.size() * length_)),
      states_(solutions.size()) {}

FlatFits::State FlatFits::solve(Index group) const {
  std::optional<Coding> own;
  Solution solution;
  try {
    solution = solutions_.solve(group, own);
  } catch (const std::exception&) {
    return State::other;  // whoever asks for its solution learns why
  }
  const Design& design = *solution.design;
  if (design.rank != layout_->width || design.absorption || fit_cancels(solution))
    return State::other;
  double* out = values_.get() + (group * length_);
  *out++ = design.origin[solution.position()];
  *out++ = solution.effects.empty() ? 0 : solution.effects[0].high;
  for (const Index position : design.arrangement->numbers().positions) {
    *out++ = solution.slopes[0][position].high;
    *out++ = design.origin[position];
  }
  return State::flat;
}

void FlatFits::prepare(std::span<std::int32_t> groups, Job& job) const {
  std::vector<std::int32_t*> doubtful;
  for (std::int32_t& group : groups) {
    if (group == none) continue;
    State state = states_[group].load();
    if (state == State::unsolved &&
        states_[group].compare_exchange_strong(state, State::being_solved)) {
      states_[group] = state = solve(group);
      job.check();
    }
    if (state != State::flat) doubtful.push_back(&group);
  }
  for (std::int32_t* group : doubtful) {
    while (states_[*group] == State::being_solved) std::this_thread::yield();
    if (states_[*group] == State::other) *group = none;
  }
}

}  // namespace gramfit
