#include "accumulate/pair_counts.hpp"

#include <algorithm>
#include <array>
#include <bit>

#include "kernels/byte_masks.hpp"

namespace gramfit {
namespace {

constexpr Index word_bits = 64;
constexpr char most_levels = 24;

bool counts_pairs(const CellSums& table) {
  return table.factors.size() == 2 && table.shape.width() == 1;
}

Index words_for(Index rows) { return (rows + word_bits - 1) / word_bits; }

// Of each word.
Words count_bits(Words words) {
  words -= (words >> 1U) & 0x5555555555555555U;
  words = (words & 0x3333333333333333U) + ((words >> 2U) & 0x3333333333333333U);
  return sum_bytes(std::bit_cast<Bytes>((words + (words >> 4U)) & 0x0f0f0f0f0f0f0f0fU));
}

// Adds two bits to each bit of `sum`, and gives the carries.
Words add_bits(Words& sum, Words a, Words b) {
  const Words carries = (a & b) | ((a ^ b) & sum);
  sum ^= a ^ b;
  return carries;
}

// Harley and Seal's carry-save count, which counts the bits of only one vector in eight.
constexpr Index words_in_step = 8 * word_lanes;

Index count_common_bits(const std::uint64_t* a, const std::uint64_t* b, Index words) {
  std::array<Words, 3> digits{};
  Words count{};
  for (Index first = 0; first < words; first += words_in_step) {
    const auto twos = [&](Index vector) {
      const Index i = first + (vector * word_lanes);
      return add_bits(digits[0], load<Words>(a + i) & load<Words>(b + i),
                      load<Words>(a + i + word_lanes) & load<Words>(b + i + word_lanes));
    };
    const auto fours = [&](Index vector) {
      return add_bits(digits[1], twos(vector), twos(vector + 2));
    };
    count += count_bits(add_bits(digits[2], fours(0), fours(4)));
  }
  count = (8 * count) + (4 * count_bits(digits[2])) + (2 * count_bits(digits[1])) +
          count_bits(digits[0]);
  Index total = 0;
  for (Index i = 0; i < word_lanes; ++i) total += static_cast<Index>(count[i]);
  return total;
}

}  // namespace

PairCounts::PairCounts(const Plan& plan, Index rows, Index tile_length)
    : plan_(plan),
      words_(round_up(((rows / tile_length) + 1) * words_for(tile_length), words_in_step)),
      levels_(plan.factor_count),
      marked_(plan.factor_count, plan.factor_count > 2) {
  list_other_tables();
}

bool PairCounts::mark(Index factor, const Tile& tile) {
  const std::int32_t* codes = tile.codes[factor];
  const Index rows = tile.rows;
  std::int32_t largest = 0;
  for (Index row = 0; row < rows; ++row) largest = std::max(largest, codes[row]);
  if (largest >= most_levels) return false;
  std::array<char, tile_rows> bytes;
  bytes.fill(most_levels);
  for (Index row = 0; row < rows; ++row) bytes[row] = static_cast<char>(codes[row]);
  if (const double* weight = tile.weight) {
    for (Index row = 0; row < rows; ++row) bytes[row] = weight[row] == 0 ? most_levels : bytes[row];
  }
  std::vector<Bits>& levels = levels_[factor];
  while (std::ssize(levels) <= largest) levels.emplace_back(words_);
  for (std::int32_t code = 0; code <= largest; ++code) {
    for (Index i = 0; i < words_for(rows); ++i) {
      levels[code][next_word_ + i] = find_in_64(&bytes[i * word_bits], static_cast<char>(code));
    }
  }
  return true;
}

void PairCounts::list_other_tables() {
  other_tables_.clear();
  for (Index t = 0; t < std::ssize(plan_.tables); ++t) {
    const CellSums& table = plan_.tables[t];
    if (counts_pairs(table) && marked_[table.factors[0]] && marked_[table.factors[1]]) continue;
    other_tables_.push_back(t);
  }
}

const std::vector<Index>& PairCounts::add(const Tile& tile) {
  const bool unweighted = tile.is_unweighted();
  bool has_changed = false;
  for (Index f = 0; f < plan_.factor_count; ++f) {
    if (!marked_[f] || (unweighted && mark(f, tile))) continue;
    marked_[f] = false;
    has_changed = true;
  }
  next_word_ += words_for(tile.rows);
  if (has_changed) list_other_tables();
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
        const Index count = count_common_bits(left[a].data(), right[b].data(), words_);
        if (count == 0) continue;
        double* cell = moments.tables[t].find_or_add(std::array{a, b}.data(), table.shape);
        table.shape.row(cell, 0).add(0, {static_cast<double>(count)});
      }
    }
  }
}

}  // namespace gramfit
