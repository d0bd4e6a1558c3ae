#include "solve/cell_levels.hpp"

#include <algorithm>
#include <numeric>

#include "solve/cross_products.hpp"

namespace gramfit {
namespace {

// 0 unless the block is an indicator for every cell of several factors.
Index cell_count(const TermColumns& block) {
  if (block.factors.size() < 2 || block.columns != std::vector<Index>{0}) return 0;
  Index count = 1;
  for (const std::vector<Index>& steps : block.level_offsets) {
    count *= std::ranges::count(steps, none) > 0 ? 0 : std::ssize(steps);
  }
  return count;
}

// Their positions, in order.
std::vector<Index> cells_with_rows(const TermColumns& block, const Moments& moments) {
  std::vector<Index> positions;
  visit_products(moments, block, nullptr, block, nullptr, [&](Index at, Index, DoubleDouble sum) {
    if (sum.high > 0) positions.push_back(at);
  });
  std::ranges::sort(positions);
  return positions;
}

}  // namespace

std::shared_ptr<const Arrangement> arrange_by_cell(const Layout& layout, const Moments& moments) {
  const Arrangement& whole = layout.plain;
  const TermColumns& term = *std::ranges::max_element(whole.blocks, {}, cell_count);
  if (cell_count(term) < least_absorbed_columns) return nullptr;
  std::vector<Index> cells = cells_with_rows(term, moments);
  if (std::ssize(cells) < least_absorbed_columns) return nullptr;
  if (layout.intercept) std::ranges::rotate(cells, cells.end() - 1);

  const auto result = std::make_shared<Arrangement>();
  result->baseline = whole.baseline;
  result->levels = term;
  result->levels.positions = {0};
  result->cell_levels.assign(cell_count(term), none);
  result->level_columns = whole.level_columns;
  std::vector<Index> owners(whole.slope_count(), none);
  for (Index level = 0; level < std::ssize(cells); ++level) {
    result->cell_levels[cells[level] - term.positions[0]] = level;
    if (level == whole.baseline) continue;
    owners[cells[level]] = level;
    result->level_columns.push_back(whole.slope_columns[cells[level]]);
  }
  result->level_dense_columns.resize(cells.size());
  result->block_starts.resize(cells.size());
  std::iota(result->block_starts.begin(), result->block_starts.end(), 0);
  result->take_slopes(whole, owners, [&](const TermColumns& block) { return &block == &term; });
  return result;
}

bool cells_stand(const Design& design) {
  const Arrangement& arrangement = *design.arrangement;
  const Index first_cell = arrangement.nested_terms[0].positions[0];
  for (Index j = 0; j < design.slope_count() && arrangement.slope_columns[j] < first_cell; ++j) {
    if (!design.factorization.keeps(j)) return false;
  }
  return true;
}

}  // namespace gramfit
