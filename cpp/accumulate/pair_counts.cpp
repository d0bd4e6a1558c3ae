#include "accumulate/pair_counts.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

namespace gramfit {
namespace {

constexpr Index word_bits = 64;
constexpr Index most_levels = 24;

bool counts_pairs(const CellSums& table) {
  return table.factors.size() == 2 && table.shape.width() == 1;
}

}  // namespace

bool PairCounts::are_worth_it(const Plan& plan, Index rows) {
  return plan.factor_count > 2 && rows >= tile_rows;
}

PairCounts::PairCounts(const Plan& plan, Index rows)
    : plan_(plan), words_((rows + word_bits - 1) / word_bits), levels_(plan.factor_count) {}

bool PairCounts::mark(Index factor, const Tile& tile) {
  const std::int32_t* codes = tile.codes[factor];
  std::int32_t largest = 0;
  for (Index row = 0; row < tile.rows; ++row) largest = std::max(largest, codes[row]);
  if (largest >= most_levels) return false;
  std::vector<Bits>& levels = levels_[factor];
  while (std::ssize(levels) <= largest) levels.emplace_back(words_);
  for (Index row = 0; row < tile.rows; ++row) {
    const auto position = static_cast<std::size_t>(rows_ + row);
    if (!tile.keeps(row)) continue;
    levels[codes[row]][position / word_bits] |= std::uint64_t{1} << (position % word_bits);
  }
  return true;
}

const std::vector<Index>& PairCounts::add(const Tile& tile) {
  const bool unweighted = tile.is_unweighted();
  std::vector<bool> marked(plan_.factor_count);
  for (Index f = 0; unweighted && f < plan_.factor_count; ++f) marked[f] = mark(f, tile);
  rows_ += tile.rows;
  if (marked == marked_) return other_tables_;
  marked_ = std::move(marked);
  other_tables_.clear();
  for (Index t = 0; t < std::ssize(plan_.tables); ++t) {
    const CellSums& table = plan_.tables[t];
    if (counts_pairs(table) && marked_[table.factors[0]] && marked_[table.factors[1]]) continue;
    other_tables_.push_back(t);
  }
  return other_tables_;
}

void PairCounts::add_to(Moments& moments) const {
  for (std::size_t t = 0; t < plan_.tables.size(); ++t) {
    const CellSums& table = plan_.tables[t];
    if (!counts_pairs(table)) continue;
    const std::vector<Bits>& left = levels_[table.factors[0]];
    const std::vector<Bits>& right = levels_[table.factors[1]];
    for (std::int32_t a = 0; a < std::ssize(left); ++a) {
      for (std::int32_t b = 0; b < std::ssize(right); ++b) {
        Index count = 0;
        for (Index i = 0; i < words_; ++i) count += std::popcount(left[a][i] & right[b][i]);
        if (count == 0) continue;
        double* cell = moments.tables[t].find_or_add(std::array{a, b}.data(), table.shape);
        table.shape.row(cell, 0).add(0, {static_cast<double>(count)});
      }
    }
  }
}

}  // namespace gramfit
