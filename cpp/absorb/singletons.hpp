// A singleton is a row that is alone in one of its levels, once earlier singletons are left out.
// Its effect fits it exactly, so it changes no slope and no other residual. It can therefore stay
// in the solve, and be taken out of the counts alone.
#pragma once

#include "absorb/absorbed_sums.hpp"

namespace gramfit {

template <typename Value>
using ByLevel = std::vector<LongList<Value>>;  // by absorbed factor, then by level

// `value(factor, level)` for every absorbed level.
template <typename Value>
auto for_each_level(const AbsorbedSums& sums, Value&& value) {
  ByLevel<decltype(value(0, 0))> result(sums.shape.absorbed_count);
  for (Index factor = 0; factor < std::ssize(result); ++factor) {
    result[factor].resize(sums.levels[factor].size());
    for (Index level = 0; auto& each : result[factor]) each = value(factor, level++);
  }
  return result;
}

class Singletons {
 public:
  // A frequency weight other than 1 makes a row no singleton.
  Singletons(const AbsorbedSums& sums, const PairTables& tables, bool has_frequencies);

  Index size() const { return std::ssize(alone_in_); }
  const std::int32_t* levels_of(Index row) const { return &levels_[row * std::ssize(emptied)]; }

  // Takes the singletons out of some sums by level, and gives each one's own part.
  template <typename Value>
  std::vector<Value> remove(ByLevel<Value>& sums) const {
    std::vector<Value> parts(size());
    for (Index row = 0; row < size(); ++row) {
      const std::int32_t* levels = levels_of(row);
      parts[row] = sums[alone_in_[row]][levels[alone_in_[row]]];
      for (auto& each : sums) {
        each[*levels] = each[*levels] - parts[row];
        ++levels;
      }
    }
    return parts;
  }

  // By factor and level: whether all its rows are singletons. A row is one if any level says so.
  std::vector<std::vector<bool>> emptied;

 private:
  std::vector<std::int32_t> alone_in_;  // for each row, the factor
  LevelCodes levels_;
};

}  // namespace gramfit
