#include "accumulate/pass.hpp"

#include <algorithm>

#include "accumulate/range.hpp"
#include "accumulate/small_strata.hpp"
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
    Summer summer(plan, rows_, options.method, job);
    const auto sum = [&](std::int32_t group, std::int32_t fold, const Segment& segment) {
      const Labels& labels = builder_.labels();
      const auto reader = options.rewrite
                              ? options.rewrite(segment, labels, group_label(plan, labels, group))
                              : nullptr;
      Moments moments =
          summer.sum({reader ? *reader : segment.reader, segment.first, segment.rows});
      if (moments.totals.rows > 0) summed_.push_back({group, fold, std::move(moments)});
    };
    const Segment whole{builder_, 0, rows_};
    if (!plan.stratified()) {
      sum(0, 0, whole);
      return;
    }
    const Index first_row = plan.hashed_folds > 1 ? options.first_row + job.rows_before() : 0;
    strata_ = std::make_unique<Strata>(plan, whole, first_row, memory);
    StrataReader reader(plan, *strata_, rows_);
    for (const Stratum& stratum : strata_->list()) {
      if (is_small(plan, stratum) && !options.rewrite) {
        small_.push_back(stratum);
      } else {
        sum(stratum.group, stratum.fold, {reader, stratum.first, stratum.rows});
      }
    }
    if (small_.empty()) strata_.reset();
  }

  // Null unless one set of moments covers every row, unweighted.
  const Moments* of_all_rows() const {
    const bool has_all = summed_.size() == 1 && summed_[0].moments.totals.rows == rows_;
    return has_all && plan_.weight == none ? &summed_[0].moments : nullptr;
  }

  void add_to(Sums& sums, Workspace& workspace) {
    Sums::Recoders recoders = sums.recoders_for(builder_.labels());
    for (Summed& each : summed_) {
      sums.add(each.group, each.fold, std::move(each.moments), recoders, workspace);
    }
    if (strata_) add_small_strata(sums, *strata_, small_, recoders, job_);
    sums.add(builder_.omissions(), recoders);
    sums.rows_read += rows_;
    for (Index j = 1; j < plan_.width(); ++j) {
      sums.resolution[j] = std::max(sums.resolution[j], builder_.resolution(j));
    }
  }

 private:
  struct Summed {
    std::int32_t group;
    std::int32_t fold;
    Moments moments;
  };

  const Plan& plan_;
  Job& job_;
  TileBuilder builder_;
  Index rows_;
  std::unique_ptr<Strata> strata_;
  std::vector<Summed> summed_;
  std::vector<Stratum> small_;
};

}  // namespace

Index least_rows_for(const Plan& plan) {
  constexpr Index values_with_many_labels = Index{1} << 22;
  const bool has_many_labels = plan.group != none || plan.cluster != none;
  return std::max({Index{2048}, 32 * plan.width(),
                   has_many_labels ? values_with_many_labels / (plan.width() + 2) : 0});
}

const std::string& group_label(const Plan& plan, const Labels& labels, std::int32_t group) {
  static const std::string no_group;
  return plan.group == none ? no_group : labels[plan.group][group];
}

Sums accumulate(const std::shared_ptr<const Plan>& plan, Source& source, const Schedule& schedule,
                const PassOptions& options) {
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
