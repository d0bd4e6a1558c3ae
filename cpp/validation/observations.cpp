#include "validation/observations.hpp"

#include <algorithm>

namespace gramfit {

SummedObservations::SummedObservations(const Sums& sums, const Layout& layout, Index group)
    : sums_(group == none ? sums : of_group_.emplace(with_codes_of(sums, sums.only_group(group)))),
      layout_(layout) {}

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
  return {sums_, layout_, schedule};
}

std::pair<ReducedRows, ReducedRows> SummedObservations::split(Index fold,
                                                              const Schedule& schedule) const {
  const auto [part, rest] = sums_.split_fold(fold);
  return {ReducedRows(part, layout_, schedule), ReducedRows(rest, layout_, schedule)};
}

}  // namespace gramfit
