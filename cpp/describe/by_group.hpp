#pragma once

#include <span>
#include <vector>

#include "columns/group_runs.hpp"

namespace gramfit {

// A Histogram, or RunningStatistics, for each group.
template <typename Summary>
struct ByGroup {
  // `groups` has each row's position in `list`, or is null if there is one group.
  void add(std::span<const double> values, const double* weights, const double* groups) {
    if (groups == nullptr) {
      list.at(0).add(values, weights);
      return;
    }
    std::vector<double> own_values;
    std::vector<double> own_weights;
    for_each_group({groups, values.size()}, std::ssize(list),
                   [&](Index group, std::span<const Index> rows) {
                     own_values.clear();
                     own_weights.clear();
                     for (const Index row : rows) {
                       own_values.push_back(values[row]);
                       own_weights.push_back(weights[row]);
                     }
                     list[group].add(own_values, own_weights.data());
                   });
  }

  void merge(const ByGroup& later) {
    for (std::size_t group = 0; group < list.size(); ++group)
      list[group].merge(later.list.at(group));
  }

  std::vector<Summary> list;
};

}  // namespace gramfit
