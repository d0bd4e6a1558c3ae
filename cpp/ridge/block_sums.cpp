#include "ridge/block_sums.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "solve/cross_products.hpp"
#include "validation/reduced_rows.hpp"

namespace gramfit {
namespace {

// Notes the level of `factor` that each of a term's columns belongs to.
void mark_levels(const TermColumns& term, Index factor, std::vector<Index>& levels,
                 std::size_t depth = 0, Index offset = 0, Index level = none) {
  if (depth == term.factors.size()) {
    for (const Index position : term.positions) levels[position + offset] = level;
    return;
  }
  const std::vector<Index>& steps = term.level_offsets[depth];
  for (Index code = 0; code < std::ssize(steps); ++code) {
    if (steps[code] < 0) continue;
    mark_levels(term, factor, levels, depth + 1, offset + steps[code],
                term.factors[depth] == factor ? code : level);
  }
}

}  // namespace

BlockLayout::BlockLayout(const Arrangement& plain, Index factor)
    : arrangement(plain), levels(plain.slope_count(), none), starts(1) {
  for (const TermColumns& term : plain.blocks) {
    if (!term.factors.empty()) mark_levels(term, factor, levels);
  }
  for (const Index level : levels) {
    if (level >= level_count()) starts.resize(level + 2);
    places.push_back(level == none ? border++ : starts[level + 1]++);
  }
  ++border;
  block = round_up(std::ranges::max(starts), row_quantum);
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
}

std::optional<BlockLayout> quickest_blocks(const Arrangement& plain, Index factor_count,
                                           double penalties, double budget) {
  std::optional<BlockLayout> best;
  for (Index factor = 0; factor < factor_count; ++factor) {
    BlockLayout blocks(plain, factor);
    const auto border = static_cast<double>(blocks.border);
    const auto block = static_cast<double>(blocks.block);
    const double cost =
        static_cast<double>(plain.slope_count()) *
        (((penalties + 20) * border * (border + 10)) + (100 * block * (block + border)));
    if (blocks.own_count() == 0 || cost >= budget) continue;
    budget = cost;
    best.emplace(std::move(blocks));
  }
  return best;
}

BlockSums::BlockSums(const BlockLayout& blocks, const Moments& moments,
                     const std::vector<double>& origin, Index response)
    : blocks_(blocks),
      own_(blocks.own_count(), blocks.block + blocks.border),
      shared_(blocks.border),
      own_norms_(blocks.own_count()),
      shared_norms_(blocks.border) {
  const Arrangement& plain = blocks.arrangement;
  std::vector<DoubleDouble> gaps(plain.size());
  for (Index j = 0; j < plain.size(); ++j)
    gaps[j] = exact_sum(moments.shift()[plain.dense_columns[j]], -origin[j]);
  const Index position = plain.slope_count() + response;
  const TermColumns of_response{{plain.dense_columns[position]}, {position}, {}, {}};
  const auto term = [&](std::size_t t) -> const TermColumns& {
    return t + 1 < plain.blocks.size() ? plain.blocks[t] : of_response;
  };
  shared_.set(0, 0, moments.at(0, 0));
  for (std::size_t a = 0; a < plain.blocks.size(); ++a) {
    visit_products(moments, plain.levels, nullptr, term(a), gaps.data(),
                   [&](Index, Index j, DoubleDouble sum) { add(none, j, sum); });
    for (std::size_t b = a; b < plain.blocks.size(); ++b) {
      visit_products(moments, term(a), gaps.data(), term(b), gaps.data(),
                     [&](Index i, Index j, DoubleDouble sum) { add(i, j, sum); });
    }
  }
  shared_norms_[0] = std::sqrt(moments.weight());
  for (Index j = 0; j < plain.slope_count(); ++j) measure(moments, origin, j);
  measure(moments, origin, position);
}

// Takes positions in the arrangement, or `none` for the intercept.
void BlockSums::add(Index left, Index right, DoubleDouble sum) {
  const auto locate = [&](Index position) -> std::pair<Index, Index> {
    if (position == none) return {none, 0};
    if (position >= std::ssize(blocks_.levels)) return {none, blocks_.border - 1};
    return {blocks_.levels[position], blocks_.places[position]};
  };
  const auto [left_level, i] = locate(left);
  const auto [right_level, j] = locate(right);
  if (left_level == none && right_level == none) shared_.set(i, j, sum);
  if (left_level != none)
    own_[blocks_.starts[left_level] + i].set(right_level == none ? blocks_.block + j : j, sum);
  if (right_level != none)
    own_[blocks_.starts[right_level] + j].set(left_level == none ? blocks_.block + i : i, sum);
}

void BlockSums::measure(const Moments& moments, const std::vector<double>& origin, Index position) {
  const bool is_slope = position < std::ssize(blocks_.levels);
  const Index place = is_slope ? blocks_.places[position] : blocks_.border - 1;
  const bool is_own = is_slope && blocks_.levels[position] != none;
  const Index row = is_own ? blocks_.starts[blocks_.levels[position]] + place : place;
  const DoubleDouble square = is_own ? own_[row][place] : shared_[place][place];
  const DoubleDouble sum = is_own ? own_[row][blocks_.block] : shared_[0][place];
  const double norm = norm_of(moments, blocks_.arrangement.dense_columns[position], square.high);
  (is_own ? own_norms_ : shared_norms_)[row] = norm;
  const DoubleDouble mean = sum / moments.at(0, 0);
  const double spread = (square - (sum * mean)).high;
  squares.push_back(std::sqrt(spread) > rounding_noise * norm ? spread : 0);
  scales.push_back(standard_scale(squares.back(), moments.weight(), origin[position] + mean.high));
}

}  // namespace gramfit
