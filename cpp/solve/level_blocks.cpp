#include "solve/level_blocks.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace gramfit {

LevelBlocks::LevelBlocks(const Arrangement& arrangement, const DoubleDoubleMatrix& products,
                         std::span<const double> tolerances, std::span<DoubleDouble> weights)
    : starts_(arrangement.block_starts), eliminator_(std::ssize(starts_), arrangement.block_width) {
  for (Index level = 0; level < std::ssize(starts_); ++level) {
    const Index start = starts_[level];
    const DoubleDoubleRow row = eliminator_[level];
    DoubleDouble pivot = products[level][level - start];
    row.high[level - start] = 1;
    for (Index earlier = start; earlier < level; ++earlier) {
      if (!(weights[earlier].high > 0)) continue;
      const DoubleDouble product = dot(eliminator_[earlier], products[level], earlier - start + 1);
      const DoubleDouble factor = product / weights[earlier];
      add_scaled(row, -factor, eliminator_[earlier], 0, earlier - start + 1);
      pivot = pivot - (factor * product);
    }
    double threshold = 0;
    for (Index k = start; k <= level; ++k)
      threshold += std::abs(row.high[k - start]) * tolerances[k];
    weights[level] = level == start || std::sqrt(pivot.high) > threshold ? pivot : DoubleDouble{};
  }
}

DoubleDoubleMatrix LevelBlocks::solve(const DoubleDoubleMatrix& sums,
                                      std::span<const DoubleDouble> weights, Index columns) const {
  DoubleDoubleMatrix result(sums.rows(), columns);
  DoubleDoubleMatrix residual(starts_.empty() ? 0 : 1, columns);
  for (Index level = 0; level < result.rows(); ++level) {
    if (!(weights[level].high > 0)) continue;
    const DoubleDouble inverse = DoubleDouble{1} / weights[level];
    const Index start = starts_.empty() ? level : starts_[level];
    if (start == level) {
      add_scaled(result[level], inverse, sums[level], 0, columns);
      continue;
    }
    const ConstDoubleDoubleRow row = eliminator_[level];
    residual.set_zero();
    for (Index k = start; k <= level; ++k)
      add_scaled(residual[0], row[k - start], sums[k], 0, columns);
    for (Index k = start; k <= level; ++k)
      add_scaled(result[k], row[k - start] * inverse, residual[0], 0, columns);
  }
  return result;
}

template <typename Append>
void LevelBlocks::replace_blocks(SparseRow& shares, Append&& append) const {
  if (starts_.empty()) return;
  SparseRow given = std::exchange(shares, {});
  std::ranges::sort(given, {}, &Entry::column);
  for (auto first = given.cbegin(), last = first; first != given.cend(); first = last) {
    while (last != given.cend() && starts_[last->column] == starts_[first->column]) ++last;
    append(std::span(first, last));
  }
}

void LevelBlocks::orthogonalize(SparseRow& shares) const {
  replace_blocks(shares, [&](std::span<const Entry> block) {
    for_each_orthogonal(block,
                        [&](Index level, DoubleDouble share) { shares.push_back({level, share}); });
  });
}

void LevelBlocks::restore(SparseRow& shares) const {
  replace_blocks(shares, [&](std::span<const Entry> block) {
    const std::size_t found = shares.size();
    const Index start = starts_[block[0].column];
    auto next = block.begin();
    for (Index level = next->column; is_in_block(level, start); ++level) {
      DoubleDouble rest;
      if (next != block.end() && next->column == level) rest = (next++)->value;
      for (const auto& [earlier, share] : std::span(shares).subspan(found)) {
        rest = rest - (eliminator_[level][earlier - start] * share);
      }
      if (rest.high != 0) shares.push_back({level, rest});
    }
  });
}

}  // namespace gramfit
