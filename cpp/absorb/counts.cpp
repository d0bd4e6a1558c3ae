#include "absorb/counts.hpp"

#include <algorithm>
#include <numeric>

#include "absorb/components.hpp"

namespace gramfit {
namespace {

// A level lies in one cluster if the hashes of its rows' clusters have no variance. The equation
// holds modulo 2⁶⁴ too, where each other level meets it with a chance of about 2⁻³².
std::vector<bool> find_nested(const AbsorbedSums& sums, const Singletons& singletons) {
  const Index count = sums.shape.tally_count;
  std::vector<bool> nested(sums.shape.absorbed_count);
  if (count <= 1) return nested;
  const auto tally = [&](Index i) {
    auto tallies = for_each_level(sums, [&](Index factor, Index level) {
      return sums.sums[factor].tallies[(level * count) + i];
    });
    singletons.remove(tallies);
    return tallies;
  };
  const auto rows = tally(0);
  for (Index i = 1; i < count; i += 2) {
    const auto hashes = tally(i);
    const auto squares = tally(i + 1);
    for (std::size_t f = 0; f < nested.size(); ++f) {
      std::uint64_t variances = 0;
      for (std::size_t level = 0; level < rows[f].size(); ++level) {
        variances |= (rows[f][level] * squares[f][level]) - (hashes[f][level] * hashes[f][level]);
      }
      if (variances == 0) nested[f] = true;
    }
  }
  return nested;
}

}  // namespace

EffectCounts::EffectCounts(const AbsorbedSums& sums, const PairTables& tables,
                           const Singletons& singletons) {
  for (const std::vector<bool>& emptied : singletons.emptied) {
    levels.push_back(std::count(emptied.begin(), emptied.end(), false));
  }
  std::vector<Index> by_size(levels.size());
  std::iota(by_size.begin(), by_size.end(), 0);
  std::ranges::stable_sort(by_size, std::greater(), [&](Index factor) { return levels[factor]; });
  const std::vector<bool> nested = find_nested(sums, singletons);
  parameters = 1;
  for (const Index factor : by_size) {
    parameters += levels[factor] - 1;
    if (nested[factor]) nested_parameters += levels[factor] - 1;
  }
  if (levels.size() == 1) return;
  const PairTable& largest = *tables[sums.shape.pairing_of(by_size[0], by_size[1])];
  const Index further_components = count_components(largest, singletons) - 1;
  parameters -= further_components;
  if (nested[by_size[0]] || nested[by_size[1]]) nested_parameters -= further_components;
}

}  // namespace gramfit
