#include "accumulate/pass.hpp"

#include <algorithm>

#include "accumulate/range.hpp"
#include "accumulate/summer.hpp"

namespace gramfit {
namespace {

// A stratum with fewer rows in a part costs less when they are added one by one.
constexpr Index least_summed_rows = 12;

class PartSums {
 public:
  PartSums(const Plan& plan, const Part& part, const Batch& batch, Job& job,
           const PassOptions& options, RowMemory& memory)
      : plan_(plan), builder_(plan, part, batch, job, plan.drop_missing), rows_(batch.rows) {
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
    const Index least_rows = std::max(least_summed_rows, plan.width());
    for (const Stratum& stratum : strata_->list()) {
      if (stratum.rows < least_rows && !options.rewrite) {
        small_.push_back(stratum);
      } else {
        sum(stratum.group, stratum.fold, {*strata_, stratum.first, stratum.rows});
      }
    }
    if (small_.empty()) strata_.reset();
  }

  void add_to(State& state, Workspace& workspace) {
    State::Recoders recoders = state.recoders_for(builder_.labels());
    // With many groups, each stratum's total is far from the cache unless it is fetched ahead.
    std::vector<Index> totals;
    totals.reserve(summed_.size() + small_.size());
    for (const Summed& each : summed_)
      totals.push_back(state.find(each.group, each.fold, recoders));
    for (const Stratum& each : small_)
      totals.push_back(state.find(each.group, each.fold, recoders));
    for (std::size_t i = 0; i < totals.size(); ++i) {
      if (i + 4 < totals.size()) __builtin_prefetch(&state.strata()[totals[i + 4]]);
      if (i + 2 < totals.size()) state.strata()[totals[i + 2]].fetch();
      if (i + 2 < summed_.size()) summed_[i + 2].sums.fetch();
      if (i < summed_.size()) {
        state.add(totals[i], std::move(summed_[i].sums), recoders, workspace);
      } else {
        state.add(totals[i], small_[i - summed_.size()], *strata_, recoders, workspace);
      }
    }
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
  Workspace workspace(*plan);
  RowMemory memory;
  run_pass(source, least_rows_for(*plan), schedule,
           [&](const Part& part, const Batch& batch, Job& job) -> Finish {
             auto sums = std::make_shared<PartSums>(*plan, part, batch, job, options, memory);
             return [&, sums = std::move(sums)] { sums->add_to(state, workspace); };
           });
  std::ranges::for_each(state.strata(), refuse_overflow);
  return state;
}

}  // namespace gramfit
