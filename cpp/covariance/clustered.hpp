// CR1. The meat is Σ u uᵀ, where u is the sum of w·e·x over a cluster's rows.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "columns/key_table.hpp"
#include "estimate/solutions.hpp"

namespace gramfit {

// Numbers pairs of group and cluster from 0, in the order met.
class ClusterKeys {
 public:
  std::int32_t add(const std::int32_t* group_and_cluster);
  const std::int32_t* key(Index number) const { return keys_.data() + (2 * number); }
  Index size() const { return std::ssize(keys_) / 2; }

 private:
  std::vector<std::int32_t> keys_;
  std::vector<std::int32_t> in_first_group_;  // by cluster, which spares most models the hashing
  KeyTable<std::int32_t, 2> others_;
  std::vector<std::int32_t> numbers_of_others_;
};

// The u of each cluster in each group. A row sets every column of plain numbers, but few of the
// factors' columns, so those are kept only where they are set.
struct ClusterSums {
  // The number of a group's cluster. A new one starts as zeros.
  Index find_or_add(Index group, std::int32_t cluster);
  void add_to_cell(Index number, Index design_column, DoubleDouble value);
  DoubleDoubleRow numbers(Index number);
  ConstDoubleDoubleRow numbers(Index number) const;

  // `labels` are those behind the other's cluster codes.
  void merge(const ClusterSums& other, const LabelList& labels);

  Index width = 0;  // of the constant and the plain numbers, padded
  Index rows_read = 0;
  LevelTable clusters;
  ClusterKeys keys;                     // group, cluster
  Buffer number_values;                 // for each key, high parts and then low
  KeyTable<std::int32_t, 2> cell_keys;  // the key's number, design column
  std::vector<DoubleDouble> cell_values;
};

ClusterSums sum_clusters(const Plan& plan, Source& source, const Schedule& schedule,
                         const Solutions& solutions);

// With the factor G / (G − 1) × (n − 1) / (n − rank) for G clusters.
GroupScores clustered_scores(const Solutions& solutions, const ClusterSums& sums,
                             const Schedule& schedule);

}  // namespace gramfit
