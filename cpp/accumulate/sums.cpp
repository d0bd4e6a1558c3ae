#include "accumulate/sums.hpp"

#include <algorithm>
#include <array>
#include <functional>
#include <stdexcept>

#include "absorb/absorbed_sums.hpp"

namespace gramfit {
namespace {

bool have_same_shape(const Plan& a, const Plan& b) {
  const auto same_table = [](const CellSums& left, const CellSums& right) {
    return left.factors == right.factors && left.columns == right.columns &&
           left.shape.height() == right.shape.height();
  };
  return a.width() == b.width() && a.dense_shape.height() == b.dense_shape.height() &&
         a.inputs.size() == b.inputs.size() && a.factor_count == b.factor_count &&
         a.absorbed == b.absorbed && a.group == b.group && a.fold == b.fold &&
         a.hashed_folds == b.hashed_folds && std::ranges::equal(a.tables, b.tables, same_table);
}

void add_counts(std::vector<Index>& to, const std::vector<Index>& from) {
  std::ranges::transform(from, to, to.begin(), std::plus());
}

}  // namespace

Sums::Sums(std::shared_ptr<const Plan> plan)
    : levels(plan->factor_count),
      dropped_by_input(plan->inputs.size()),
      resolution(plan->width()),
      plan_(std::move(plan)) {
  if (plan_->fold != none || plan_->hashed_folds == 1) return;
  for (Index fold = 0; fold < plan_->hashed_folds; ++fold) folds.add(std::to_string(fold));
}

Labels Sums::labels() const {
  Labels result;
  result.lists.resize(plan_->level_slots.size());
  for (Index f = 0; f < plan_->factor_count; ++f) result.lists[f] = &levels[f].labels();
  if (plan_->group != none) result.lists[plan_->group] = &groups.labels();
  if (plan_->fold != none) result.lists[plan_->fold] = &folds.labels();
  return result;
}

Sums::Recoders Sums::recoders_for(const Labels& labels) {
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

Index Sums::position_of(std::int32_t group, std::int32_t fold, Recoders& recoders) {
  const std::array key{recoders.group ? (*recoders.group)(group) : group,
                       recoders.fold ? (*recoders.fold)(fold) : fold};
  return keys_.add(key.data());
}

void Sums::append(Moments&& moments) {
  bytes_ += strata_.emplace_back(std::move(moments)).bytes();
  refuse_excess();
}

Index Sums::find(std::int32_t group, std::int32_t fold, Recoders& recoders) {
  const Index position = position_of(group, fold, recoders);
  if (position == std::ssize(strata_)) append(Moments(*plan_));
  return position;
}

void Sums::refuse_excess() const {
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

void Sums::add(Index stratum, const Moments& moments, Recoders& recoders, Workspace& workspace) {
  change_strata({&stratum, 1},
                [&] { strata_[stratum].merge(moments, recoders.factors, workspace); });
}

void Sums::add(std::int32_t group, std::int32_t fold, Moments&& moments, Recoders& recoders,
               Workspace& workspace) {
  if (plan_->tables.empty() && position_of(group, fold, recoders) == std::ssize(strata_)) {
    append(std::move(moments));
  } else {
    add(find(group, fold, recoders), moments, recoders, workspace);
  }
}

void Sums::count_drops(std::int32_t group, Index count) {
  if (group >= std::ssize(dropped_by_group)) dropped_by_group.resize(group + 1);
  dropped_by_group[group] += count;
}

void Sums::add(const Omissions& omitted, Recoders& recoders) {
  rows_filtered += omitted.filtered;
  rows_dropped += omitted.dropped;
  add_counts(dropped_by_input, omitted.dropped_by_input);
  if (!recoders.group) return;
  for (const std::int32_t group : omitted.dropped_groups) count_drops((*recoders.group)(group), 1);
}

void Sums::merge(const Sums& other) {
  if (!have_same_shape(*plan_, *other.plan_)) {
    throw DataError("these sums belong to different models, and cannot be merged");
  }
  for (const auto& each : absorbed) {
    if (each) each->refuse_excess(*plan_);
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
    Sums merged = *this;
    merged.merge_in_place(other);
    *this = std::move(merged);
  }
}

void Sums::merge_in_place(const Sums& other) {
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
  merge_absorbed(*this, other, recoders);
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
void Sums::for_each_fold(Index group, Visit&& visit) const {
  for (std::int32_t fold = 0; fold < std::max<Index>(1, folds.size()); ++fold) {
    const std::array key{static_cast<std::int32_t>(group), fold};
    if (const Index number = keys_.find(key.data()); number >= 0) visit(fold, strata_[number]);
  }
}

Sums Sums::only_group(Index group) const {
  if (group < 0 || group >= groups.size()) throw std::out_of_range("there is no such group");
  Sums result(plan_);
  result.resolution = resolution;
  result.threads = threads;
  result.groups.add(groups.labels().view(group));
  result.folds = folds;
  if (group < std::ssize(absorbed) && absorbed[group]) result.absorbed = {absorbed[group]};
  Recoders recoders;
  for (Index f = 0; f < plan_->factor_count; ++f) {
    recoders.factors.emplace_back(levels[f].labels(), result.levels[f], plan_->level_slots[f].name,
                                  limits::levels);
  }
  Workspace workspace(*plan_);
  for_each_fold(group, [&](std::int32_t fold, const Moments& moments) {
    result.add(result.find(0, fold, recoders), moments, recoders, workspace);
  });
  result.rows_dropped = group < std::ssize(dropped_by_group) ? dropped_by_group[group] : 0;
  result.dropped_by_group = {result.rows_dropped};
  result.rows_read = result.totals().rows + result.rows_dropped;
  return result;
}

std::pair<Sums, Sums> Sums::split_fold(Index fold) const {
  std::pair parts{Sums(plan_), Sums(plan_)};
  for (Sums* part : {&parts.first, &parts.second}) {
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
    Sums& part = key[1] == fold ? parts.first : parts.second;
    part.add(part.find(key[0], key[1], same), strata_[i], same, workspace);
    part.rows_read += strata_[i].totals.rows;
  }
  return parts;
}

const Moments& Sums::total(Index group, std::optional<Moments>& merged) const {
  const Moments* result = nullptr;
  std::optional<Workspace> workspace;
  const auto include = [&](std::int32_t /*fold*/, const Moments& moments) {
    if (result == nullptr) {
      result = &moments;
      return;
    }
    if (!workspace || !merged) {
      workspace.emplace(*plan_);
      result = &merged.emplace(*result);
    }
    merged->merge(moments, {}, *workspace);
  };
  if (group != none) {
    for_each_fold(group, include);
  } else {
    for (const Moments& moments : strata_) include(0, moments);
  }
  return result == nullptr ? merged.emplace(*plan_) : *result;
}

std::vector<WeightTotals> Sums::group_totals() const {
  std::vector<WeightTotals> result(groups.size());
  for (Index i = 0; !result.empty() && i < std::ssize(strata_); ++i) {
    result[*group_and_fold(i)].add(strata_[i].totals);
  }
  return result;
}

WeightTotals Sums::totals() const {
  WeightTotals result;
  for (const Moments& moments : strata_) result.add(moments.totals);
  return result;
}

}  // namespace gramfit
