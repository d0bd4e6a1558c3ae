#include "solve/nesting.hpp"

#include <algorithm>
#include <cmath>

namespace gramfit {
namespace {

// Each revision costs a solve. After this many, every column is a slope.
constexpr Index most_revisions = 8;

Index place_of_factor(const TermColumns& block, const Arrangement& whole) {
  const auto found = std::ranges::find(block.factors, whole.levels.factors[0]);
  return found == block.factors.end() ? none : found - block.factors.begin();
}

// Sets the lists by level, and gives each level's new number.
std::vector<Index> list_levels(Arrangement& result, const Arrangement& whole,
                               std::span<const Index> owners) {
  std::vector<Index> starts(whole.level_count() + 1);
  for (const Index owner : owners) {
    if (owner != none) ++starts[owner + 1];
  }
  result.block_width = 1 + std::ranges::max(starts);
  for (Index level = 0; level < whole.level_count(); ++level) {
    starts[level + 1] += starts[level] + 1;
    result.block_starts.resize(starts[level + 1], starts[level]);
    result.level_columns.resize(starts[level + 1], whole.level_columns[level]);
  }
  result.level_dense_columns.resize(starts.back());
  std::vector<Index> filled = starts;
  for (Index j = 0; j < whole.slope_count(); ++j) {
    if (owners[j] == none) continue;
    const Index level = ++filled[owners[j]];
    result.level_columns[level] = whole.slope_columns[j];
    result.level_dense_columns[level] = whole.dense_columns[j];
  }
  return starts;
}

// The last nested column after a redundant slope that takes part in its dependence, or `none`.
Index last_in_dependence(const Design& design, Index slope) {
  const Arrangement& arrangement = *design.arrangement;
  const ConstDoubleDoubleRow dependence = design.factorization.eliminator()[slope];
  std::vector<Index> terms;
  for (Index k = 0; k <= slope; ++k) {
    if (dependence.high[k] != 0) terms.push_back(k);
  }
  Index last = arrangement.slope_columns[slope];
  for (Index level = 0; level < design.level_count(); ++level) {
    if (arrangement.is_indicator(level) || arrangement.level_columns[level] < last) continue;
    DoubleDouble share;
    for (const Index k : terms) share = share + (dependence[k] * design.means[level][k]);
    const double norm = std::abs(share.high) * std::sqrt(design.level_weights[level].high);
    if (norm > design.factorization.doubt(slope)) last = arrangement.level_columns[level];
  }
  return last == arrangement.slope_columns[slope] ? none : last;
}

}  // namespace

Nesting::Nesting(const Arrangement& whole) : whole_(whole) {
  if (whole.levels.factors.empty()) return;
  owners_.assign(whole.slope_count(), none);
  for (const TermColumns& block : whole.blocks) {
    const Index place = place_of_factor(block, whole);
    if (place == none) continue;
    TermColumns within = block;
    within.factors.erase(within.factors.begin() + place);
    within.level_offsets.erase(within.level_offsets.begin() + place);
    for (Index code = 0; code < std::ssize(block.level_offsets[place]); ++code) {
      const Index offset = block.level_offsets[place][code];
      const Index level = whole.levels.level_offsets[0][code];
      // The first level stays by itself, since every contrast has a share of it.
      if (offset < 0 || level == 0) continue;
      within.for_each_column([&](Index, Index position) { owners_[offset + position] = level; });
    }
  }
}

std::shared_ptr<const Arrangement> Nesting::arrangement() const {
  if (std::ranges::count(owners_, none) == std::ssize(owners_)) return nullptr;
  const auto result = std::make_shared<Arrangement>();
  const std::vector<Index> starts = list_levels(*result, whole_, owners_);
  result->baseline = whole_.baseline;
  result->levels = whole_.levels;
  for (Index& level : result->levels.level_offsets[0]) level = starts[level];
  result->take_slopes(whole_, owners_, [&](const TermColumns& block) {
    return place_of_factor(block, whole_) != none;
  });
  return result;
}

bool Nesting::revise(const Design& design) {
  const Arrangement& arrangement = *design.arrangement;
  if (arrangement.nested_terms.empty()) return false;
  std::vector<Index> columns;
  for (Index level = 0; level < design.level_count(); ++level) {
    if (!arrangement.is_indicator(level) && design.level_weights[level].high == 0)
      columns.push_back(arrangement.level_columns[level]);
  }
  const bool blocks_stand = columns.empty();
  for (Index j = 0; blocks_stand && j < design.slope_count(); ++j) {
    if (design.factorization.keeps(j)) continue;
    if (const Index last = last_in_dependence(design, j); last != none) columns.push_back(last);
  }
  if (columns.empty()) return false;
  for (const Index column : columns) owners_[whole_.places[column]] = none;
  if (++revisions_ == most_revisions) owners_.clear();
  return true;
}

}  // namespace gramfit
