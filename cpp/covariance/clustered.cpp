#include "covariance/clustered.hpp"

#include <algorithm>
#include <bit>

#include "covariance/score_products.hpp"

namespace gramfit {
namespace {

double cluster_factor(const Solution& solution, Index clusters) {
  return small_sample_factor(solution, clusters, solution.parameters - solution.nested_parameters);
}

// A group has few of all the codes.
void renumber(std::vector<std::int32_t>& codes) {
  const std::vector<std::int64_t> keys(codes.begin(), codes.end());
  LevelTable().add_each(keys, codes.data(), std::ssize(keys));
}

// The sums in the intersections of the ways whose bits are set.
ScoreRows coarsened(const ScoreRows& rows, const CodeColumns& codes, std::size_t ways,
                    bool is_group) {
  CodeColumns chosen;
  for (std::size_t way = 0; way < codes.size(); ++way) {
    if (((ways >> way) & 1U) != 0) chosen.push_back(codes[way]);
  }
  if (is_group && chosen.size() == 1) renumber(chosen[0]);
  Combinations keys(std::ssize(chosen));
  const std::vector<std::int32_t> targets = keys.add(std::move(chosen));
  ScoreRows sums(rows.format.exact(), keys.size());
  sums.add_to_rows(rows, targets);
  return sums;
}

Scores in_several_ways(const Solution& solution, ScoreRows& rows, const CodeColumns& codes,
                       bool is_group, const Schedule& schedule) {
  DoubleDoubleSymmetric added = empty_meat(rows.format);
  DoubleDoubleSymmetric subtracted = added;
  const std::size_t all = (std::size_t{1} << codes.size()) - 1;
  Index fewest = rows.size();
  for (std::size_t ways = 1; ways <= all; ++ways) {
    if (schedule.poll) schedule.poll();
    ScoreRows sums = ways == all ? ScoreRows() : coarsened(rows, codes, ways, is_group);
    if (ways != all) fewest = std::min(fewest, sums.size());
    add_products(std::popcount(ways) % 2 == 1 ? added : subtracted, ways == all ? rows : sums,
                 schedule);
  }
  Scores scores = scores_of(solution, rows.format, std::move(added), &subtracted,
                            cluster_factor(solution, fewest), schedule);
  scores.clusters = fewest;
  return scores;
}

}  // namespace

GroupScores clustered_scores(const Solutions& solutions, ClusterSums& sums,
                             const Schedule& schedule) {
  return score_cluster_sums(
      solutions, sums, schedule,
      [&](const Solution& solution, ScoreRows& rows, const CodeColumns& codes,
          const Schedule& inner) {
        if (codes.size() > 1)
          return in_several_ways(solution, rows, codes, solutions.has_groups(), inner);
        Scores scores = scores_of(solution, rows, cluster_factor(solution, rows.size()), inner);
        scores.clusters = rows.size();
        return scores;
      });
}

}  // namespace gramfit
