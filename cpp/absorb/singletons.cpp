#include "absorb/singletons.hpp"

namespace gramfit {
namespace {

// For each factor and level, the sum over its rows of their code in each factor. When one row is
// left, these are its codes. They wrap around, which does no harm.
ByLevel<std::uint32_t> sum_codes(const AbsorbedSums& sums, const PairTables& tables) {
  const Index count = sums.shape.absorbed_count;
  ByLevel<std::uint32_t> result;
  for (Index factor = 0; factor < count; ++factor) {
    result.emplace_back(sums.levels[factor].size() * count);
  }
  for (const auto& table : tables) {
    if (std::max(table->major, table->minor) >= count) continue;
    table->for_each([&](std::uint32_t major, std::uint32_t minor, Index pair) {
      result[table->major][(major * count) + table->minor] += minor * table->pairs[pair].rows;
      result[table->minor][(minor * count) + table->major] += major * table->pairs[pair].rows;
    });
  }
  return result;
}

}  // namespace

Singletons::Singletons(const AbsorbedSums& sums, const PairTables& tables, bool has_frequencies) {
  const Index count = sums.shape.absorbed_count;
  std::vector<std::pair<std::int32_t, std::int32_t>> waiting;
  const auto wait = [&](Index factor, Index level) {
    // The rows that have gone had a weight of 1 each.
    const auto rows = static_cast<double>(sums.rows_of(factor, level));
    if (has_frequencies && *sums.sums_of(factor, level).high != rows) return;
    waiting.emplace_back(factor, level);
  };
  for (Index factor = 0; factor < count; ++factor) {
    const Index size = std::ssize(emptied.emplace_back(sums.levels[factor].size()));
    for (Index level = 0; level < size; ++level) {
      if (sums.rows_of(factor, level) == 1) wait(factor, level);
    }
  }
  if (waiting.empty()) return;
  auto rows_left =
      for_each_level(sums, [&](Index f, Index level) { return sums.rows_of(f, level); });
  ByLevel<std::uint32_t> code_sums = sum_codes(sums, tables);
  std::vector<std::uint32_t> codes(count);
  while (!waiting.empty()) {
    const auto [alone_in, level] = waiting.back();
    waiting.pop_back();
    if (rows_left[alone_in][level] != 1) continue;
    std::copy_n(&code_sums[alone_in][level * count], count, codes.begin());
    codes[alone_in] = level;
    alone_in_.push_back(alone_in);
    levels_.insert(levels_.end(), codes.begin(), codes.end());
    for (Index factor = 0; factor < count; ++factor) {
      const Index own = codes[factor];
      if (own >= std::ssize(rows_left[factor]) || rows_left[factor][own] <= 0) {
        throw DataError("the sums are damaged: no rows could have given them");
      }
      for (Index j = 0; j < count; ++j) code_sums[factor][(own * count) + j] -= codes[j];
      const Index left = --rows_left[factor][own];
      if (left == 1) wait(factor, own);
      if (left == 0) emptied[factor][own] = true;
    }
  }
}

}  // namespace gramfit
