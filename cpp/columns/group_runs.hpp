#pragma once

#include <algorithm>
#include <numeric>
#include <span>
#include <vector>

#include "columns/batch.hpp"

namespace gramfit {

// Calls `visit(group, its rows)` for each group that has rows, in order. `groups` holds each row's
// group as a number below `count`. Other rows are skipped.
template <typename Visit>
void for_each_group(std::span<const double> groups, Index count, Visit&& visit) {
  const auto group_of = [&](Index row) { return static_cast<Index>(groups[row]); };
  std::vector<Index> rows;
  for (Index row = 0; row < std::ssize(groups); ++row) {
    if (groups[row] >= 0 && groups[row] < static_cast<double>(count)) rows.push_back(row);
  }
  if (count <= 4 * std::ssize(rows)) {
    std::vector<Index> starts(count + 1);
    for (const Index row : rows) ++starts[group_of(row) + 1];
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    for (const Index row : std::vector(rows)) rows[starts[group_of(row)]++] = row;
  } else {
    std::ranges::stable_sort(rows, {}, group_of);
  }
  for (auto first = rows.begin(); first != rows.end();) {
    const Index group = group_of(*first);
    const auto last =
        std::find_if(first, rows.end(), [&](Index row) { return group_of(row) != group; });
    visit(group, std::span<const Index>(first, last));
    first = last;
  }
}

}  // namespace gramfit
