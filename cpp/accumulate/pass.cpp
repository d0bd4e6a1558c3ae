#include "accumulate/pass.hpp"

#include <algorithm>

#include "absorb/part_sums.hpp"
#include "accumulate/few_strata.hpp"
#include "accumulate/level_limit.hpp"
#include "accumulate/range.hpp"
#include "accumulate/small_strata.hpp"
#include "accumulate/sparse_sums.hpp"
#include "accumulate/summer.hpp"
#include "accumulate/total_row_check.hpp"
#include "run/ranges.hpp"

namespace gramfit {
namespace {

class PartSums {
 public:
  PartSums(const Plan& plan, const Part& part, const Batch& batch, Job& job,
           const PassOptions& options, RowMemory& memory)
      : plan_(plan),
        job_(job),
        builder_(plan, part, batch, job, plan.drop_missing),
        rows_(batch.rows) {
    const Index first_row = plan.hashed_folds > 1 ? options.first_row + job.rows_before() : 0;
    // Absorbed effects may take any share of a column's digits, which one part cannot tell.
    const bool absorbs = !plan.absorbed.empty() && !options.rewrite;
    if (absorbs) add_absorbed_ = sum_absorbed(plan, builder_, rows_, memory, job);
    const bool is_plain = !absorbs && !options.rewrite && options.method != Method::qr;
    if (auto sparse = is_plain ? sum_sparse(plan, batch, builder_, first_row, job) : std::nullopt) {
      for (StratumSums& each : *sparse) keep(std::move(each));
      return;
    }
    const bool by_cell = is_worth_sorting_by_cell(plan, builder_, rows_);
    Summer summer(plan, rows_, absorbs ? Method::exact : options.method, job, by_cell,
                  &builder_.labels());
    if (!plan.stratified() && !by_cell) {
      keep({0, 0, sum({builder_, 0, rows_}, 0, summer, options.rewrite)});
      return;
    }
    StratumNumbers numbers(plan, rows_, first_row, by_cell);
    const Sorting sorting{plan, builder_, rows_, numbers, by_cell, memory};
    if (auto few = options.rewrite ? std::nullopt : sum_few_strata(sorting, summer, job)) {
      for (StratumSums& each : *few) keep(std::move(each));
    } else {
      sum_sorted(sorting, summer, options.rewrite);
    }
  }

  // Null unless one set of moments covers every row, unweighted.
  const Moments* of_all_rows() const {
    const bool has_all = summed_.size() == 1 && summed_[0].moments.totals.rows == rows_;
    return has_all && plan_.weight == none ? &summed_[0].moments : nullptr;
  }

  void add_to(Sums& sums, Workspace& workspace) {
    Sums::Recoders recoders = sums.recoders_for(builder_.labels());
    for (StratumSums& each : summed_) {
      sums.add(each.group, each.fold, std::move(each.moments), recoders, workspace);
    }
    if (strata_) add_small_strata(sums, *strata_, small_, recoders, job_);
    if (add_absorbed_) add_absorbed_(sums, recoders);
    sums.add(builder_.omissions(), recoders);
    sums.rows_read += rows_;
    for (Index j = 1; j < plan_.width(); ++j) {
      sums.resolution[j] = std::max(sums.resolution[j], builder_.resolution(j));
    }
  }

 private:
  Moments sum(const Segment& segment, std::int32_t group, Summer& summer, const Rewrite& rewrite) {
    if (!rewrite) return summer.sum(segment);
    const Labels& labels = builder_.labels();
    const auto reader = rewrite(segment, labels, group_label(plan_, labels, group));
    return summer.sum({*reader, segment.first, segment.rows});
  }

  void sum_sorted(const Sorting& sorting, Summer& summer, const Rewrite& rewrite) {
    strata_ = std::make_unique<Strata>(plan_, Segment{builder_, 0, rows_}, sorting.numbers,
                                       sorting.memory);
    StrataReader reader(plan_, *strata_, rows_);
    for (const Stratum& stratum : strata_->list()) {
      if (is_small(plan_, stratum) && !rewrite && !sorting.by_cell) {
        small_.push_back(stratum);
        continue;
      }
      Moments moments = sum({reader, stratum.first, stratum.rows}, stratum.group, summer, rewrite);
      if (sorting.by_cell) put_in_cell(moments, strata_->row(stratum.first).codes);
      keep({stratum.group, stratum.fold, std::move(moments)});
    }
    if (small_.empty()) strata_.reset();
  }

  // The cells of one stratum are merged here, where threads work side by side.
  void keep(StratumSums sums) {
    if (sums.moments.totals.rows == 0) return;
    if (summed_.empty() || summed_.back().group != sums.group || summed_.back().fold != sums.fold) {
      summed_.push_back(std::move(sums));
      return;
    }
    Workspace workspace(plan_);
    summed_.back().moments.merge(sums.moments, {}, workspace);
  }

  const Plan& plan_;
  Job& job_;
  TileBuilder builder_;
  Index rows_;
  std::unique_ptr<Strata> strata_;
  std::vector<StratumSums> summed_;
  std::vector<Stratum> small_;
  AddAbsorbed add_absorbed_;
};

}  // namespace

bool is_worth_sorting_by_cell(const Plan& plan, TileBuilder& builder, Index rows) {
  if (!has_slopes_in_cells(plan) || rows < tile_rows) return false;
  builder.read(0, tile_rows);  // for the labels that a step computes
  const Index least_cell_rows = std::max<Index>(64, 2 * plan.dense_shape.height());
  const double strata = StratumNumbers(plan, rows, 0, true).bound(builder.labels());
  return strata * static_cast<double>(least_cell_rows) <= static_cast<double>(rows);
}

Index least_rows_for(const Plan& plan) {
  constexpr Index values_in_large_part = Index{1} << 22;
  constexpr Index usual_folds = 5;
  // Beyond a few hundred columns, parts that long would be too few for the threads.
  const Index height = plan.dense_shape.height();
  const Index for_one = std::max({std::clamp<Index>(64 * height, 2048, 16384), 32 * height,
                                  2 * plan.width(), 8 * std::ssize(plan.tables)});
  const Index large = std::max(for_one, values_in_large_part / (plan.width() + 2));
  if (plan.group != none || !plan.clusters.empty() || !plan.absorbed.empty()) return large;
  return std::min(large, for_one * (plan.fold == none ? plan.hashed_folds : usual_folds));
}

std::string group_label(const Plan& plan, const Labels& labels, std::int32_t group) {
  return plan.group == none ? "" : labels[plan.group][group];
}

Sums accumulate(const std::shared_ptr<const Plan>& plan, Source& source, const Schedule& schedule,
                const PassOptions& options) {
  plan->refuse_more_columns(limits::dense_columns);
  Sums sums(plan);
  sums.threads = schedule.threads;
  Workspace workspace(*plan);
  RowMemory memory;
  TotalRowCheck total_rows(*plan);
  run_pass(source, least_rows_for(*plan), schedule,
           [&](const Part& part, const Batch& batch, Job& job) -> Finish {
             auto moments = std::make_shared<PartSums>(*plan, part, batch, job, options, memory);
             if (options.rewrite) return [&, moments] { moments->add_to(sums, workspace); };
             auto column_sums = total_rows.sum_columns(batch, job, moments->of_all_rows());
             return [&, moments = std::move(moments), column_sums = std::move(column_sums)] {
               moments->add_to(sums, workspace);
               refuse_unsolvable(sums);
               total_rows.add(part, batch, job, column_sums);
             };
           });
  total_rows.finish();
  run_ranges(std::ssize(sums.strata()), {schedule.threads, schedule.poll, {}},
             [&](Index first, Index last) {
               for (Index i = first; i < last; ++i) refuse_overflow(sums.stratum(i));
             });
  return sums;
}

}  // namespace gramfit
