#include "accumulate/pass.hpp"

#include <algorithm>

#include "accumulate/range.hpp"
#include "accumulate/small_strata.hpp"
#include "accumulate/summer.hpp"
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
    Summer summer(plan, rows_, options.qr, job);
    const auto sum = [&](std::int32_t group, std::int32_t fold, const Segment& segment) {
      const Labels& labels = builder_.labels();
      const auto reader = options.rewrite
                              ? options.rewrite(segment, labels, group_label(plan, labels, group))
                              : nullptr;
      Sums sums = summer.sum({reader ? *reader : segment.reader, segment.first, segment.rows});
      if (sums.totals.rows > 0) summed_.push_back({group, fold, std::move(sums)});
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

  void add_to(State& state, Workspace& workspace) {
    State::Recoders recoders = state.recoders_for(builder_.labels());
    for (Summed& each : summed_) {
      state.add(each.group, each.fold, std::move(each.sums), recoders, workspace);
    }
    if (strata_) add_small_strata(state, *strata_, small_, recoders, job_);
    state.add(builder_.omissions(), recoders);
    state.rows_read += rows_;
    for (Index j = 1; j < plan_.width(); ++j) {
      state.resolution[j] = std::max(state.resolution[j], builder_.resolution(j));
    }
  }

 private:
  struct Summed {
    std::int32_t group;
    std::int32_t fold;
    Sums sums;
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

State accumulate(const std::shared_ptr<const Plan>& plan, Source& source, const Schedule& schedule,
                 const PassOptions& options) {
  State state(plan);
  state.threads = schedule.threads;
  Workspace workspace(*plan);
  RowMemory memory;
  run_pass(source, least_rows_for(*plan), schedule,
           [&](const Part& part, const Batch& batch, Job& job) -> Finish {
             auto sums = std::make_shared<PartSums>(*plan, part, batch, job, options, memory);
             return [&, sums = std::move(sums)] { sums->add_to(state, workspace); };
           });
  run_ranges(std::ssize(state.strata()), {schedule.threads, schedule.poll, {}},
             [&](Index first, Index last) {
               for (Index i = first; i < last; ++i) refuse_overflow(state.stratum(i));
             });
  return state;
}

}  // namespace gramfit
