// The sum of the scores in each cluster. With clusters in several ways, or with groups, there is a
// sum for each combination that occurs, and those of each way follow from these.
#pragma once

#include <cstdint>
#include <vector>

#include "columns/levels.hpp"
#include "covariance/combinations.hpp"
#include "covariance/score_reader.hpp"

namespace gramfit {

class ClusterSums {
 public:
  ClusterSums(const ScoreFormat& format, Index ways, bool has_groups);

  // `codes` are those of each way, whose `labels` are given, and then any groups' positions.
  void add(const ScoreRows& more, CodeColumns codes, std::span<const LabelList* const> labels);
  void merge(const ClusterSums& other);

  CodeColumns codes() const { return keys_.codes(); }

  std::vector<LevelTable> clusters;  // of each way
  ScoreRows rows;

 private:
  Combinations keys_;
};

struct ClusterPass {
  std::vector<ClusterSums> sums;  // for each response
  Index rows_read = 0;
};

// The ways are the plan's `clusters`. With `is_exact`, scores are double-doubles whatever the
// design. `steps` is empty, or has each response's `refinement_steps`, whose scores are then
// summed.
ClusterPass sum_clusters(FittedPass pass, bool is_exact, std::span<const GroupScores> steps,
                         Source& source, const Schedule& schedule);

// Gives `make` each group's sums, with their codes in each way.
GroupScores score_cluster_sums(
    const Solutions& solutions, ClusterSums& sums, const Schedule& schedule,
    const std::function<Scores(const Solution&, ScoreRows&, const CodeColumns&, const Schedule&)>&
        make);

}  // namespace gramfit
