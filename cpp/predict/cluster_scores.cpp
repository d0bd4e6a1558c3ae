#include "predict/cluster_scores.hpp"

#include <array>
#include <cmath>

#include "predict/predictor.hpp"

namespace gramfit {
namespace {

// One group's scores within a part. A row has only one level, so they are kept by cluster and
// level: that level's entry, then those of the kept slopes.
struct PartScores {
  PartScores(const Plan& plan, const Solution& solution, const Segment& segment,
             const Labels& labels, std::string group_label)
      : group(std::move(group_label)),
        design(solution.design.get()),
        width(design->rank - design->level_count() + 1) {
    Predictor predictor(solution, plan, labels, segment.rows);
    const double scale = solution.sse == 0 ? 0 : 1;
    segment.for_each_tile([&](const Tile& tile, Index /*start*/) {
      predictor.load(tile);
      if (predictor.any_unseen()) refuse_changed_rows();
      const double* residuals = predictor.residuals();
      const Panel& z = predictor.whitened();
      std::array<Index, tile_rows> starts;
      for (Index row = 0; row < tile.rows; ++row) {
        if (!tile.keeps(row)) continue;
        const std::array key{tile.codes[plan.cluster][row],
                             static_cast<std::int32_t>(predictor.level(row))};
        const Index start = starts[row] = keys.add(key.data()) * width;
        if (start == std::ssize(values)) values.resize(start + width);
        __builtin_prefetch(&values[start]);
        __builtin_prefetch(&values[start + width - 1]);
      }
      for (Index row = 0; row < tile.rows; ++row) {
        if (!tile.keeps(row)) continue;
        const Index start = starts[row];
        const double score =
            scale * residuals[row] * (tile.weight == nullptr ? 1 : tile.weight[row]);
        values[start] += score;
        for (Index j = 1; j < width; ++j) values[start + j] += score * z[j - 1][row];
      }
    });
  }

  void add_to(ClusterScores& total, const std::vector<std::string>& labels) const {
    const Index levels = design->level_count();
    total.rank = design->rank;
    std::vector<Index> clusters(keys.size());
    for (Index cell = 0; cell < keys.size(); ++cell) {
      clusters[cell] = total.clusters.add(labels[keys.key(cell)[0]]);
    }
    refuse_huge_matrix(total.clusters.size(), total.rank);
    total.values.resize(total.clusters.size() * total.rank);
    for (Index cell = 0; cell < keys.size(); ++cell) {
      double* out = total.values.data() + (clusters[cell] * total.rank);
      const double* scores = values.data() + (cell * width);
      const Index level = keys.key(cell)[1];
      if (levels > 0) out[level] += scores[0] / std::sqrt(design->level_weights[level].high);
      for (Index j = 1; j < width; ++j) out[levels + j - 1] += scores[j];
    }
  }

  std::string group;
  const Design* design;
  Index width;
  KeyTable<std::int32_t, 2> keys;
  std::vector<double> values;
};

}  // namespace

std::map<std::string, ClusterScores> cluster_scores(const Plan& plan, Source& source,
                                                    const Schedule& schedule,
                                                    const Solutions& solutions) {
  if (plan.cluster == none) throw DataError("the model has no clusters");
  std::map<std::string, ClusterScores> totals;
  RowMemory memory;
  run_pass(source, least_rows_for(plan), schedule,
           [&](const Part& part, const Batch& batch, Job& job) -> Finish {
             TileBuilder builder(plan, part, batch, job, plan.drop_missing);
             const Labels& labels = builder.labels();
             std::vector<PartScores> scores;
             const auto score = [&](const Segment& segment, std::int32_t group) {
               const std::string& label = group_label(plan, labels, group);
               scores.emplace_back(plan, solution_of(solutions, label), segment, labels, label);
             };
             const Segment whole{builder, 0, batch.rows};
             if (plan.group == none) {
               score(whole, 0);
             } else {
               const Strata strata(plan, whole, 0, memory);
               StrataReader reader(plan, strata, batch.rows);
               for (const Stratum& each : strata.list())
                 score({reader, each.first, each.rows}, each.group);
             }
             return [&, labels, scores = std::move(scores)] {
               for (const PartScores& each : scores)
                 each.add_to(totals[each.group], labels[plan.cluster]);
             };
           });
  return totals;
}

}  // namespace gramfit
