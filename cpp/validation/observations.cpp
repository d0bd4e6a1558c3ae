#include "validation/observations.hpp"

#include <algorithm>

namespace gramfit {

SummedObservations::SummedObservations(const Sums& sums, const Layout& layout, Index group)
    : sums_(group == none ? sums : of_group_.emplace(with_codes_of(sums, sums.only_group(group)))),
      layout_(layout),
      total_(sums_.total(none, merged_)) {}

std::vector<Index> SummedObservations::folds() const {
  std::vector<Index> codes;
  for (Index i = 0; i < std::ssize(sums_.strata()); ++i) {
    if (sums_.strata()[i].totals.rows > 0) codes.push_back(sums_.group_and_fold(i)[1]);
  }
  return codes;
}

Index SummedObservations::reduced_size() const {
  const Index width = std::max(layout_.width, plan().width());
  return width * width;
}

ReducedRows SummedObservations::reduce(const Schedule& schedule) const {
  return {sums_, total(), layout_, schedule};
}

std::pair<ReducedRows, ReducedRows> SummedObservations::split(Index fold,
                                                              const Schedule& schedule) const {
  const auto [part, rest] = split_moments(fold);
  return {ReducedRows(sums_, part, layout_, schedule), ReducedRows(sums_, rest, layout_, schedule)};
}

std::pair<Moments, Moments> SummedObservations::split_moments(Index fold) const {
  Workspace workspace(plan());
  const auto total_where = [&](bool is_in_fold) {
    std::optional<Moments> merged;
    for (Index i = 0; i < std::ssize(sums_.strata()); ++i) {
      if ((sums_.group_and_fold(i)[1] == fold) != is_in_fold) continue;
      if (merged) {
        merged->merge(sums_.strata()[i], {}, workspace);
      } else {
        merged.emplace(sums_.strata()[i]);
      }
    }
    return merged ? std::move(*merged) : Moments(plan());
  };
  return {total_where(true), total_where(false)};
}

}  // namespace gramfit
