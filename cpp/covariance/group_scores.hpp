#pragma once

#include <memory>

#include "estimate/solutions.hpp"
#include "run/ranges.hpp"
#include "solve/working_rows.hpp"

namespace gramfit {

// Up to this rank, scores are reduced at once. Wider ones wait until they are saved.
inline constexpr Index most_rank_reduced_at_once = 1000;

// Calls `visit(group, solution, schedule)` for each group that has a model, with the solution of
// its working rows.
template <typename Visit>
void for_each_fit(const Solutions& solutions, const Schedule& schedule, Visit&& visit) {
  const Schedule inner = solutions.size() <= range_length ? schedule : Schedule{};
  run_ranges(solutions.size(), schedule, [&](Index first, Index last) {
    for (Index group = first; group < last; ++group) {
      if (const Solution* solution = solutions.find(group))
        visit(group, solution->as_least_squares(), inner);
    }
  });
}

// `make` takes the same, and gives each group's Scores.
template <typename Make>
GroupScores score_each_group(const Solutions& solutions, const Schedule& schedule, Make&& make) {
  GroupScores result{std::vector<std::shared_ptr<const Scores>>(solutions.size())};
  for_each_fit(solutions, schedule,
               [&](Index group, const Solution& solution, const Schedule& inner) {
                 result.list[group] = std::make_shared<const Scores>(make(group, solution, inner));
               });
  return result;
}

}  // namespace gramfit
