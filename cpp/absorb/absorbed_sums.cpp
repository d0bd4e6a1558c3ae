#include "absorb/absorbed_sums.hpp"

#include <algorithm>

#include "run/each.hpp"

namespace gramfit {
namespace {

// Rows wait until they outnumber this and the pairs, so sorting takes a constant time for each.
constexpr Index least_rows_sorted = Index{1} << 22;

void recode(LongList<std::int32_t>& codes, const LevelCodes& new_codes) {
  for (std::int32_t& code : codes) code = new_codes[code];
}

std::string millions(Index count) { return std::to_string(count / 1'000'000) + " million"; }

}  // namespace

AbsorbedSums::AbsorbedSums(const Plan& plan)
    : shape(plan), sums(shape.absorbed_count), tables(shape.pairings.size()) {
  for (const std::vector<Index>& slots : shape.factors) levels.emplace_back(std::ssize(slots));
}

std::vector<Index> AbsorbedSums::sizes() const {
  std::vector<Index> result(levels.size());
  std::ranges::transform(levels, result.begin(), &CrossedLevels::size);
  return result;
}

Index AbsorbedSums::pair_count() const {
  Index count = 0;
  for (const auto& table : tables) count += table ? table->size() : 0;
  return count;
}

void AbsorbedSums::add_sums(Index factor, const LevelSums& added, const LevelCodes& codes) {
  constexpr Index ahead = 16;
  LevelSums& own = sums[factor];
  own.resize(levels[factor].size(), shape);
  const Index width = shape.padded_width;
  const Index tallies = shape.tally_count;
  for (Index level = 0, count = std::ssize(codes); level < count; ++level) {
    const Index coming = codes[std::min(level + ahead, count - 1)];
    __builtin_prefetch(level_row(own.sums.data(), coming, width).high);
    __builtin_prefetch(own.tallies.data() + (coming * tallies));
    add_scaled(level_row(own.sums.data(), codes[level], width), {1},
               level_row(added.sums.data(), level, width), 0, width);
    for (Index i = 0; i < tallies; ++i) {
      own.tallies[(codes[level] * tallies) + i] += added.tallies[(level * tallies) + i];
    }
  }
}

void AbsorbedSums::keep(UnsortedRows&& rows, const Schedule& schedule) {
  if (rows.size() == 0) return;
  unsorted_count_ += rows.size();
  unsorted_.push_back(std::make_shared<const UnsortedRows>(std::move(rows)));
  if (unsorted_count_ < std::max(least_rows_sorted, pair_count() / std::ssize(tables))) return;
  tables = sorted_pairs(schedule);
  unsorted_.clear();
  unsorted_count_ = 0;
}

void AbsorbedSums::add(PartLevels&& part, const Labels& labels, Job& job) {
  job.share(std::ssize(levels), [&](Index factor) {
    std::vector<const LabelList*> lists;
    for (const Index slot : shape.factors[factor]) lists.push_back(&labels[slot]);
    const LevelCodes codes = levels[factor].add_each(lists, part.codes[factor]);
    if (factor < shape.absorbed_count) add_sums(factor, part.sums[factor], codes);
    if (!tables.empty()) recode(part.rows.codes[factor], codes);
  });
  keep(std::move(part.rows), {1, {}, {}, &job});
}

void AbsorbedSums::merge(const AbsorbedSums& other) {
  std::vector<LevelCodes> codes;
  for (Index factor = 0; factor < std::ssize(levels); ++factor) {
    codes.push_back(levels[factor].add_each(other.levels[factor]));
    if (factor < shape.absorbed_count) add_sums(factor, other.sums[factor], codes.back());
  }
  for (Index i = 0; i < std::ssize(tables); ++i) {
    if (!other.tables[i]) continue;
    tables[i] = std::make_shared<const PairTable>(
        sort_pairs(shape, i, sizes(), {tables[i].get(), {}, other.tables[i].get(), codes}));
  }
  for (const auto& shared : other.unsorted_) {
    UnsortedRows rows = *shared;
    for (std::size_t factor = 0; factor < codes.size(); ++factor) {
      recode(rows.codes[factor], codes[factor]);
    }
    keep(std::move(rows), {});
  }
}

PairTables AbsorbedSums::sorted_pairs(const Schedule& schedule) const {
  if (unsorted_.empty()) return tables;
  PairTables result(tables.size());
  run_each(std::ssize(tables), schedule, [&](Index i) {
    result[i] = std::make_shared<const PairTable>(
        sort_pairs(shape, i, sizes(), {tables[i].get(), unsorted_, nullptr, {}}));
  });
  return result;
}

void AbsorbedSums::refuse_excess(const Plan& plan) const {
  Index level_count = 0;
  for (Index factor = 0; factor < shape.absorbed_count; ++factor) {
    level_count += levels[factor].size();
  }
  refuse_level_values(level_count, plan.width() - 1);
  if (pair_count() <= limits::absorbed_pairs) return;
  throw DataError("the absorbed levels meet in more than " + millions(limits::absorbed_pairs) +
                  " pairs, which is the limit. Absorb fewer or coarser factors.");
}

void refuse_level_values(Index levels, Index columns) {
  if (levels * round_up(columns + 1, row_quantum) <= limits::absorbed_values) return;
  throw DataError("the model absorbs " + std::to_string(levels) + " levels or more, and has " +
                  std::to_string(columns) + " columns. The limit on their product is " +
                  millions(limits::absorbed_values) +
                  ". Use fewer columns, or absorb a factor that is among the terms.");
}

AbsorbedSums& absorbed_for_change(Sums& sums, Index group) {
  if (group >= std::ssize(sums.absorbed)) sums.absorbed.resize(group + 1);
  std::shared_ptr<AbsorbedSums>& held = sums.absorbed[group];
  if (!held) held = std::make_shared<AbsorbedSums>(sums.plan());
  if (held.use_count() > 1) held = std::make_shared<AbsorbedSums>(*held);
  return *held;
}

std::shared_ptr<const AbsorbedSums> absorbed_of(const Sums& sums, const Moments& moments) {
  if (sums.absorbed.empty()) return nullptr;
  // There are no folds, so a group's moments are a stratum's.
  const std::vector<Moments>& strata = sums.strata();
  if (std::less()(&moments, &strata.front()) || std::less()(&strata.back(), &moments)) {
    throw DataError("each group has absorbed effects of its own, so groups have no common fit");
  }
  return sums.absorbed.at(*sums.group_and_fold(&moments - strata.data()));
}

void merge_absorbed(Sums& sums, const Sums& other, Sums::Recoders& recoders) {
  for (std::int32_t group = 0; group < std::ssize(other.absorbed); ++group) {
    if (!other.absorbed[group]) continue;
    const Index own = recoders.group ? (*recoders.group)(group) : 0;
    if (own >= std::ssize(sums.absorbed)) sums.absorbed.resize(own + 1);
    if (sums.absorbed[own]) {
      absorbed_for_change(sums, own).merge(*other.absorbed[group]);
    } else {
      sums.absorbed[own] = other.absorbed[group];
    }
  }
}

}  // namespace gramfit
