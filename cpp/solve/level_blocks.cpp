#include "solve/level_blocks.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "solve/eliminator_row.hpp"

namespace gramfit {

LevelBlocks::LevelBlocks(const Arrangement& arrangement, const DoubleDoubleMatrix& products,
                         std::span<const double> tolerances, std::span<DoubleDouble> weights)
    : starts_(arrangement.block_starts),
      multipliers_(std::ssize(starts_), arrangement.block_width),
      eliminator_(std::ssize(starts_), arrangement.block_width) {
  DoubleDoubleMatrix with_residuals(1, arrangement.block_width);
  for (Index level = 0; level < std::ssize(starts_); ++level) {
    const Index start = starts_[level];
    DoubleDouble pivot = products[level][level - start];
    for (Index k = 0; k < level - start; ++k) {
      if (!(weights[start + k].high > 0)) continue;
      const DoubleDouble product =
          products[level][k] + dot(multipliers_[start + k], with_residuals[0], k);
      const DoubleDouble factor = -(product / weights[start + k]);
      with_residuals[0].set(k, product);
      multipliers_[level].set(k, factor);
      pivot = pivot + (factor * product);
    }
    const DoubleDoubleRow row = eliminator_[level];
    fill_eliminator_row(row, level - start, [&](Index m) { return multipliers_[start + m]; });
    double threshold = 0;
    for (Index k = start; k <= level; ++k)
      threshold += std::abs(row.high[k - start]) * tolerances[k];
    weights[level] = level == start || std::sqrt(pivot.high) > threshold ? pivot : DoubleDouble{};
  }
}

void LevelBlocks::substitute_forward(DoubleDoubleMatrix& rows, Index columns) const {
  for (Index level = 0; level < std::ssize(starts_); ++level) {
    for (Index k = starts_[level]; k < level; ++k)
      add_scaled(rows[level], multipliers_[level][k - starts_[level]], rows[k], 0, columns);
  }
}

void LevelBlocks::substitute_back(DoubleDoubleMatrix& rows, Index columns) const {
  for (Index level = std::ssize(starts_) - 1; level > 0; --level) {
    for (Index k = starts_[level]; k < level; ++k)
      add_scaled(rows[k], multipliers_[level][k - starts_[level]], rows[level], 0, columns);
  }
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
