#include "covariance/clustered.hpp"

#include <array>
#include <numeric>

#include "accumulate/pass.hpp"
#include "covariance/group_scores.hpp"
#include "predict/predictor.hpp"

namespace gramfit {
namespace {

// Adds one group's rows, under the part's own cluster codes.
void add_rows(ClusterSums& sums, const Plan& plan, Index group, const Solution& solution,
              const Segment& segment, const Labels& labels) {
  const std::vector<Index>& columns = solution.design->arrangement->numbers().columns;
  sums.width = round_up(std::ssize(columns) + 1, row_quantum);
  if (plan.group == none)
    sums.number_values.reserve(2 * sums.width * labels[plan.clusters[0]].size());
  Predictor predictor(solution, plan, labels, segment.rows);
  DoubleDoubleMatrix scratch(1, sums.width);
  const DoubleDoubleRow values = scratch[0];
  values.set(0, {1});
  segment.for_each_tile([&](const Tile& tile, Index /*start*/) {
    predictor.load(tile);
    if (predictor.any_unseen()) refuse_changed_rows();
    const double* residuals = predictor.residuals();
    std::array<Index, tile_rows> numbers;
    for (Index row = 0; row < tile.rows; ++row) {
      if (!tile.keeps(row)) continue;
      numbers[row] = sums.find_or_add(group, tile.codes[plan.clusters[0]][row]);
      __builtin_prefetch(sums.numbers(numbers[row]).high);
      __builtin_prefetch(sums.numbers(numbers[row]).low + sums.width - 1);
    }
    for (Index row = 0; solution.sse != 0 && row < tile.rows; ++row) {
      if (!tile.keeps(row)) continue;
      const DoubleDouble score{residuals[row] * (tile.weight == nullptr ? 1 : tile.weight[row])};
      for (Index j = 0; j < std::ssize(columns); ++j)
        values.set(j + 1, dense_value(tile, columns[j], row));
      add_scaled(sums.numbers(numbers[row]), score, values, 0, sums.width);
      predictor.for_each_factor_entry(row, [&](Index column, DoubleDouble value) {
        sums.add_to_cell(numbers[row], column, loose_product(score, value));
      });
    }
  });
}

// The numbers of some keys, listed by their first part.
class Buckets {
 public:
  template <typename Keys>
  Buckets(const Keys& keys, Index count) : starts_(count + 2), members_(keys.size()) {
    for (Index i = 0; i < keys.size(); ++i) ++starts_.at(*keys.key(i) + 2);
    std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
    for (std::int32_t i = 0; i < keys.size(); ++i) members_[starts_[*keys.key(i) + 1]++] = i;
  }

  std::span<const std::int32_t> operator[](Index bucket) const {
    return std::span(members_).subspan(starts_[bucket], starts_[bucket + 1] - starts_[bucket]);
  }

 private:
  std::vector<std::int32_t> starts_;
  std::vector<std::int32_t> members_;
};

}  // namespace

std::int32_t ClusterKeys::add(const std::int32_t* group_and_cluster) {
  const bool is_first = group_and_cluster[0] == 0;
  std::vector<std::int32_t>& numbers = is_first ? in_first_group_ : numbers_of_others_;
  const Index place = is_first ? group_and_cluster[1] : others_.add(group_and_cluster);
  if (place >= std::ssize(numbers)) numbers.resize(place + 1, none);
  if (numbers[place] == none) {
    numbers[place] = static_cast<std::int32_t>(size());
    keys_.insert(keys_.end(), group_and_cluster, group_and_cluster + 2);
  }
  return numbers[place];
}

Index ClusterSums::find_or_add(Index group, std::int32_t cluster) {
  const std::array key{static_cast<std::int32_t>(group), cluster};
  const Index number = keys.add(key.data());
  if (2 * number * width == std::ssize(number_values))
    number_values.resize(2 * (number + 1) * width);
  return number;
}

void ClusterSums::add_to_cell(Index number, Index design_column, DoubleDouble value) {
  const std::array key{static_cast<std::int32_t>(number), static_cast<std::int32_t>(design_column)};
  const Index cell = cell_keys.add(key.data());
  if (cell == std::ssize(cell_values)) cell_values.emplace_back();
  cell_values[cell] = cell_values[cell] + value;
}

DoubleDoubleRow ClusterSums::numbers(Index number) {
  double* high = number_values.data() + (2 * number * width);
  return {high, high + width};
}

ConstDoubleDoubleRow ClusterSums::numbers(Index number) const {
  const double* high = number_values.data() + (2 * number * width);
  return {high, high + width};
}

void ClusterSums::merge(const ClusterSums& other, const LabelList& labels) {
  rows_read += other.rows_read;
  width = std::max(width, other.width);
  std::vector<std::int32_t> codes(other.keys.size());
  for (Index i = 0; i < other.keys.size(); ++i)
    codes[i] = clusters.add(labels.view(other.keys.key(i)[1]));
  refuse_huge_matrix(clusters.size(), width);
  std::vector<Index> own(other.keys.size());
  for (Index i = 0; i < other.keys.size(); ++i) own[i] = find_or_add(*other.keys.key(i), codes[i]);
  for (Index i = 0; i < other.keys.size(); ++i) {
    constexpr Index ahead = 16;
    if (i + ahead < other.keys.size()) {
      const DoubleDoubleRow coming = numbers(own[i + ahead]);
      for (Index j = 0; j < 2 * width; j += row_padding) __builtin_prefetch(coming.high + j);
    }
    add_scaled(numbers(own[i]), {1}, other.numbers(i), 0, width);
  }
  for (Index cell = 0; cell < other.cell_keys.size(); ++cell) {
    const std::int32_t* key = other.cell_keys.key(cell);
    add_to_cell(own[key[0]], key[1], other.cell_values[cell]);
  }
  refuse_huge_matrix(keys.size(), width + (2 * cell_keys.size() / std::max<Index>(keys.size(), 1)));
}

ClusterSums sum_clusters(const Plan& plan, Source& source, const Schedule& schedule,
                         const Solutions& solutions) {
  if (plan.clusters.size() != 1) throw DataError("the model has no clusters");
  ClusterSums total;
  RowMemory memory;
  run_pass(source, least_rows_for(plan), schedule,
           [&](const Part& part, const Batch& batch, Job& job) -> Finish {
             TileBuilder builder(plan, part, batch, job, plan.drop_missing);
             const Labels& labels = builder.labels();
             ClusterSums sums;
             sums.rows_read = batch.rows;
             const auto add = [&](const Segment& segment, std::int32_t code) {
               const Index group = solutions.position(group_label(plan, labels, code));
               if (group == none) refuse_changed_rows();
               const Solution* solution = solutions.find(group);
               if (solution != nullptr) add_rows(sums, plan, group, *solution, segment, labels);
             };
             const Segment whole{builder, 0, batch.rows};
             if (plan.group == none) {
               add(whole, 0);
             } else {
               const Strata strata(plan, whole, 0, memory);
               StrataReader reader(plan, strata, batch.rows);
               for (const Stratum& each : strata.list())
                 add({reader, each.first, each.rows}, each.group);
             }
             return [&, labels, sums = std::move(sums)] {
               total.merge(sums, labels[plan.clusters[0]]);
             };
           });
  return total;
}

GroupScores clustered_scores(const Solutions& solutions, const ClusterSums& sums,
                             const Schedule& schedule) {
  const Buckets clusters_of(sums.keys, solutions.size());
  const Buckets cells_of(sums.cell_keys, sums.keys.size());
  return score_each_group(
      solutions, schedule, [&](Index group, const Solution& solution, const Schedule& inner) {
        const Design& design = *solution.design;
        const Arrangement& arrangement = *design.arrangement;
        const std::span<const std::int32_t> clusters = clusters_of[group];
        const Index count = std::ssize(clusters);
        const auto row_of = [&](Index i, SparseRow& row) {
          const ConstDoubleDoubleRow numbers = sums.numbers(clusters[i]);
          row.clear();
          if (design.layout->intercept) row.push_back({0, numbers[0]});
          for (Index j = 1; const Index slope : arrangement.numbers().positions) {
            row.push_back({arrangement.slope_columns[slope], numbers[j++]});
          }
          for (const Index cell : cells_of[clusters[i]]) {
            row.push_back({sums.cell_keys.key(cell)[1], sums.cell_values[cell]});
          }
        };
        const auto scores = std::make_shared<Scores>(Scores{{}, {}, count, true});
        if (count < 2 || solution.df_resid() == 0) return scores;
        scores->is_reduced = design.rank <= most_rank_reduced_at_once || count > 4 * design.rank;
        if (scores->is_reduced) {
          scores->rows = reduce(design, count, row_of, inner);
        } else {
          for (Index i = 0; i < count; ++i) row_of(i, scores->rows.emplace_back());
        }
        const auto size = static_cast<double>(count);
        scale(scores->rows, std::sqrt(size / (size - 1) * std::max(design.observations - 1, 0.0) /
                                      solution.df_resid()));
        return scores;
      });
}

}  // namespace gramfit
