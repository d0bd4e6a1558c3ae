#include "accumulate/state.hpp"

#include <algorithm>
#include <array>
#include <functional>

namespace gramfit {
namespace {

bool have_same_shape(const Plan& a, const Plan& b) {
  const auto same_table = [](const CellSums& left, const CellSums& right) {
    return left.factors == right.factors && left.columns == right.columns &&
           left.shape.height() == right.shape.height();
  };
  return a.width() == b.width() && a.inputs.size() == b.inputs.size() &&
         a.factor_count == b.factor_count && a.group == b.group && a.fold == b.fold &&
         a.hashed_folds == b.hashed_folds && std::ranges::equal(a.tables, b.tables, same_table);
}

void add_counts(std::vector<Index>& to, const std::vector<Index>& from) {
  std::ranges::transform(from, to, to.begin(), std::plus());
}

}  // namespace

State::State(std::shared_ptr<const Plan> plan)
    : levels(plan->factor_count),
      dropped_by_input(plan->inputs.size()),
      resolution(plan->width()),
      plan_(std::move(plan)) {
  if (plan_->fold != none || plan_->hashed_folds == 1) return;
  for (Index fold = 0; fold < plan_->hashed_folds; ++fold) folds.add(std::to_string(fold));
}

Labels State::labels() const {
  Labels result;
  result.lists.resize(plan_->level_slots.size());
  for (Index f = 0; f < plan_->factor_count; ++f) result.lists[f] = &levels[f].labels();
  if (plan_->group != none) result.lists[plan_->group] = &groups.labels();
  if (plan_->fold != none) result.lists[plan_->fold] = &folds.labels();
  return result;
}

State::Recoders State::recoders_for(const Labels& labels) {
  const auto recoder = [&](Index slot, LevelTable& table, Index limit) {
    return Recoder(labels[slot], table, plan_->level_slots[slot].name, limit);
  };
  Recoders result;
  for (Index f = 0; f < plan_->factor_count; ++f) {
    result.factors.push_back(recoder(f, levels[f], limits::levels));
  }
  if (plan_->group != none) result.group = recoder(plan_->group, groups, limits::groups);
  if (plan_->fold != none) result.fold = recoder(plan_->fold, folds, limits::folds);
  return result;
}

Index State::position_of(std::int32_t group, std::int32_t fold, Recoders& recoders) {
  const std::array key{recoders.group ? (*recoders.group)(group) : group,
                       recoders.fold ? (*recoders.fold)(fold) : fold};
  return keys_.add(key.data());
}

void State::append(Sums&& sums) {
  bytes_ += strata_.emplace_back(std::move(sums)).bytes();
  refuse_excess();
}

Index State::find(std::int32_t group, std::int32_t fold, Recoders& recoders) {
  const Index position = position_of(group, fold, recoders);
  if (position == std::ssize(strata_)) append(Sums(*plan_));
  return position;
}

void State::refuse_excess() const {
  if (bytes_ <= limits::sum_bytes) return;
  std::string counts = std::to_string(plan_->width() - 1) + " numeric columns";
  const Labels known = labels();
  for (Index slot = 0; slot < std::ssize(known.lists); ++slot) {
    if (known.lists[slot] == nullptr) continue;
    counts += ", " + std::to_string(known[slot].size()) + " values of " +
              quote(plan_->level_slots[slot].name);
  }
  throw DataError("the sums have grown past the limit of " +
                  std::to_string(limits::sum_bytes >> 30) + " GiB, with " + counts +
                  ". Use fewer columns, levels, groups or folds.");
}

void State::add(Index stratum, const Sums& sums, Recoders& recoders, Workspace& workspace) {
  change_stratum(stratum, [&](Sums& total) { total.merge(sums, recoders.factors, workspace); });
}

void State::add(std::int32_t group, std::int32_t fold, Sums&& sums, Recoders& recoders,
                Workspace& workspace) {
  if (plan_->tables.empty() && position_of(group, fold, recoders) == std::ssize(strata_)) {
    append(std::move(sums));
  } else {
    add(find(group, fold, recoders), sums, recoders, workspace);
  }
}

void State::count_drops(std::int32_t group, Index count) {
  if (group >= std::ssize(dropped_by_group)) dropped_by_group.resize(group + 1);
  dropped_by_group[group] += count;
}

void State::add(const Omissions& omitted, Recoders& recoders) {
  rows_filtered += omitted.filtered;
  rows_dropped += omitted.dropped;
  add_counts(dropped_by_input, omitted.dropped_by_input);
  if (!recoders.group) return;
  for (const std::int32_t group : omitted.dropped_groups) count_drops((*recoders.group)(group), 1);
}

void State::merge(const State& other) {
  if (!have_same_shape(*plan_, *other.plan_)) {
    throw DataError("these sums belong to different models, and cannot be merged");
  }
  bool is_safe = &other != this && bytes_ + other.bytes_ <= limits::sum_bytes &&
                 groups.size() + other.groups.size() <= limits::groups &&
                 folds.size() + other.folds.size() <= limits::folds;
  for (Index f = 0; f < plan_->factor_count; ++f) {
    is_safe &= levels[f].size() + other.levels[f].size() <= limits::levels;
  }
  if (is_safe) {
    merge_in_place(other);
  } else {
    State merged = *this;
    merged.merge_in_place(other);
    *this = std::move(merged);
  }
}

void State::merge_in_place(const State& other) {
  Recoders recoders = recoders_for(other.labels());
  Workspace workspace(*plan_);
  for (std::int32_t group = 0; recoders.group && group < other.groups.size(); ++group) {
    const bool has_drops = group < std::ssize(other.dropped_by_group);
    count_drops((*recoders.group)(group), has_drops ? other.dropped_by_group[group] : 0);
  }
  for (Index i = 0; i < std::ssize(other.strata_); ++i) {
    const std::int32_t* key = other.group_and_fold(i);
    add(find(key[0], key[1], recoders), other.strata_[i], recoders, workspace);
  }
  threads = std::max(threads, other.threads);
  rows_read += other.rows_read;
  rows_filtered += other.rows_filtered;
  rows_dropped += other.rows_dropped;
  add_counts(dropped_by_input, other.dropped_by_input);
  for (Index j = 0; j < plan_->width(); ++j) {
    resolution[j] = std::max(resolution[j], other.resolution[j]);
  }
}

template <typename Visit>
void State::for_each_fold(Index group, Visit&& visit) const {
  for (std::int32_t fold = 0; fold < std::max<Index>(1, folds.size()); ++fold) {
    const std::array key{static_cast<std::int32_t>(group), fold};
    if (const Index number = keys_.find(key.data()); number >= 0) visit(fold, strata_[number]);
  }
}

State State::only_group(Index group) const {
  State result(plan_);
  result.resolution = resolution;
  result.threads = threads;
  result.groups.add(groups.labels().at(group));
  result.folds = folds;
  Recoders recoders;
  for (Index f = 0; f < plan_->factor_count; ++f) {
    recoders.factors.emplace_back(levels[f].labels(), result.levels[f], plan_->level_slots[f].name,
                                  limits::levels);
  }
  Workspace workspace(*plan_);
  for_each_fold(group, [&](std::int32_t fold, const Sums& sums) {
    result.add(result.find(0, fold, recoders), sums, recoders, workspace);
  });
  result.rows_dropped = group < std::ssize(dropped_by_group) ? dropped_by_group[group] : 0;
  result.dropped_by_group = {result.rows_dropped};
  result.rows_read = result.totals().rows + result.rows_dropped;
  return result;
}

std::pair<State, State> State::split_fold(Index fold) const {
  std::pair parts{State(plan_), State(plan_)};
  for (State* part : {&parts.first, &parts.second}) {
    part->levels = levels;
    part->groups = groups;
    part->folds = folds;
    part->resolution = resolution;
    part->threads = threads;
  }
  Recoders same;
  Workspace workspace(*plan_);
  for (Index i = 0; i < std::ssize(strata_); ++i) {
    const std::int32_t* key = group_and_fold(i);
    State& part = key[1] == fold ? parts.first : parts.second;
    part.add(part.find(key[0], key[1], same), strata_[i], same, workspace);
    part.rows_read += strata_[i].totals.rows;
  }
  return parts;
}

const Sums& State::total(Index group, std::optional<Sums>& merged) const {
  const Sums* result = nullptr;
  std::optional<Workspace> workspace;
  const auto include = [&](std::int32_t /*fold*/, const Sums& sums) {
    if (result == nullptr) {
      result = &sums;
      return;
    }
    if (!workspace || !merged) {
      workspace.emplace(*plan_);
      result = &merged.emplace(*result);
    }
    merged->merge(sums, {}, *workspace);
  };
  if (group != none) {
    for_each_fold(group, include);
  } else {
    for (const Sums& sums : strata_) include(0, sums);
  }
  return result == nullptr ? merged.emplace(*plan_) : *result;
}

std::vector<WeightTotals> State::group_totals() const {
  std::vector<WeightTotals> result(groups.size());
  for (Index i = 0; !result.empty() && i < std::ssize(strata_); ++i) {
    result[*group_and_fold(i)].add(strata_[i].totals);
  }
  return result;
}

WeightTotals State::totals() const {
  WeightTotals result;
  for (const Sums& sums : strata_) result.add(sums.totals);
  return result;
}

}  // namespace gramfit
