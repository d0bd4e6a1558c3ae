#pragma once

#include <map>
#include <string>
#include <vector>

#include "predict/residual_rows.hpp"

namespace gramfit {

// For each cluster, Σ w·e·z over its rows, where z is the row as `Design::whiten` gives it.
struct ClusterScores {
  LevelTable clusters;
  Index rank = 0;
  std::vector<double> values;  // a row for each cluster
};

// By the label of the group.
std::map<std::string, ClusterScores> cluster_scores(const Plan& plan, Source& source,
                                                    const Schedule& schedule,
                                                    const Solutions& solutions);

}  // namespace gramfit
