#include "absorb/components.hpp"

#include <array>
#include <numeric>

namespace gramfit {
namespace {

// Disjoint sets of the minor levels, which each major level joins.
class MinorSets {
 public:
  // `count` minor levels have a pair that `is_used(major level, pair)`.
  template <typename IsUsed>
  MinorSets(const PairTable& table, Index count, IsUsed&& is_used)
      : parents_(table.minor_levels), count_(count) {
    std::iota(parents_.begin(), parents_.end(), 0);
    for (std::int32_t level = 0; count_ > 1 && level < table.major_levels(); ++level) {
      std::int32_t joined = -1;
      for (Index pair = table.starts[level]; pair < table.starts[level + 1]; ++pair) {
        if (!is_used(level, pair)) continue;
        const std::int32_t own = root(table.pairs[pair].code);
        if (joined >= 0 && own != joined) {
          parents_[std::max(own, joined)] = std::min(own, joined);
          --count_;
        }
        joined = root(own);
      }
    }
  }

  Index count() const { return count_; }

  std::int32_t root(std::int32_t level) {
    while (parents_[level] != level) level = parents_[level] = parents_[parents_[level]];
    return level;
  }

 private:
  LevelCodes parents_;
  Index count_;
};

}  // namespace

std::vector<Components> find_components(const AbsorbedShape& shape, const PairTables& tables) {
  std::vector<Components> result;
  for (const auto& table : tables) {
    if (std::max(table->major, table->minor) >= shape.absorbed_count) continue;
    MinorSets sets(*table, table->minor_levels, [](Index, Index) { return true; });
    if (sets.count() == 1) continue;
    Components found{table->major, table->minor, LevelCodes(table->major_levels()),
                     LevelCodes(table->minor_levels)};
    for (std::int32_t level = 0; std::int32_t& each : found.of_minor) each = sets.root(level++);
    for (Index level = 0; std::int32_t& each : found.of_major) {
      each = found.of_minor[table->pairs[table->starts[level++]].code];
    }
    result.push_back(std::move(found));
  }
  return result;
}

Index count_components(const PairTable& table, const Singletons& singletons) {
  const std::vector<bool>& major_emptied = singletons.emptied[table.major];
  const std::vector<bool>& minor_emptied = singletons.emptied[table.minor];
  // A third factor's singletons may be all that joined two levels that remain.
  KeyTable<std::int32_t, 2> thinned;
  std::vector<std::uint32_t> rows_gone;
  for (Index row = 0; row < singletons.size(); ++row) {
    const std::int32_t* levels = singletons.levels_of(row);
    const std::array key{levels[table.major], levels[table.minor]};
    if (major_emptied[key[0]] || minor_emptied[key[1]]) continue;
    const Index number = thinned.add(key.data());
    rows_gone.resize(thinned.size());
    ++rows_gone[number];
  }
  const auto has_rows = [&](std::int32_t level, Index pair) {
    const std::array key{level, table.pairs[pair].code};
    if (major_emptied[key[0]] || minor_emptied[key[1]]) return false;
    const Index number = thinned.find(key.data());
    return number < 0 || rows_gone[number] < table.pairs[pair].rows;
  };
  return MinorSets(table, std::count(minor_emptied.begin(), minor_emptied.end(), false), has_rows)
      .count();
}

}  // namespace gramfit
