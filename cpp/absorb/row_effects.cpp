#include "absorb/row_effects.hpp"

#include <algorithm>
#include <array>
#include <functional>
#include <type_traits>

#include "absorb/absorption.hpp"

namespace gramfit {

RowEffects::RowEffects(const Absorption& absorption, const Plan& plan, const Labels& labels,
                       Index most_rows)
    : absorption_(absorption),
      plan_(plan),
      labels_(labels),
      known_(plan.absorbed.size()),
      levels_(plan.absorbed.size(), LevelCodes(std::min(most_rows, tile_rows))),
      sums_(std::min(most_rows, tile_rows),
            absorption.effects.stride * (absorption.effects.has_lows() ? 2 : 1)) {
  const AbsorbedSums& sums = *absorption.sums;
  bool suits = std::ssize(plan.absorbed) == sums.shape.absorbed_count;
  for (std::size_t f = 0; suits && f < known_.size(); ++f) {
    const std::vector<LevelTable>& columns = sums.levels[f].columns();
    suits = columns.size() == plan.absorbed[f].size();
    for (std::size_t j = 0; suits && j < columns.size(); ++j) {
      // A group's few rows do not repay finding all the labels of their part.
      const LabelList& list = labels[plan.absorbed[f][j]];
      known_[f].push_back(list.size() <= 2 * most_rows ? columns[j].find_each(list) : LevelCodes());
    }
  }
  if (!suits) throw DataError("the model's absorbed effects do not suit its plan");
}

void RowEffects::find_labels(const Tile& tile, Index factor, std::size_t column,
                             std::int32_t* out) {
  const Index slot = plan_.absorbed[factor][column];
  const LevelTable& table = absorption_.sums->levels[factor].columns()[column];
  const std::span<const std::int32_t> known = known_[factor][column];
  const std::int32_t* codes = tile.codes[slot];
  for (Index row = 0; row < tile.rows; ++row) {
    const std::int32_t code = codes[row];
    if (!tile.keeps(row)) {
      out[row] = 0;
    } else {
      out[row] = code < std::ssize(known) ? known[code] : table.find(labels_[slot].view(code));
    }
  }
  if (!any_missing(out, tile.rows)) return;
  any_unseen_ = true;
  for (Index row = 0; row < tile.rows; ++row) {
    if (out[row] < 0 && unseen_[row] == none) unseen_[row] = slot;
    out[row] = std::max(out[row], 0);
  }
}

void RowEffects::find_levels(const Tile& tile, Index factor) {
  const std::size_t count = known_[factor].size();
  LevelCodes& levels = levels_[factor];
  if (count == 1) {
    find_labels(tile, factor, 0, levels.data());
    return;
  }
  crossed_codes_.resize((count * tile.rows) + count);
  for (std::size_t j = 0; j < count; ++j)
    find_labels(tile, factor, j, &crossed_codes_[j * tile.rows]);
  std::int32_t* key = &crossed_codes_[count * tile.rows];
  for (Index row = 0; row < tile.rows; ++row) {
    for (std::size_t j = 0; j < count; ++j) key[j] = crossed_codes_[(j * tile.rows) + row];
    levels[row] = tile.keeps(row) ? absorption_.sums->levels[factor].find(key) : 0;
    if (levels[row] >= 0) continue;
    levels[row] = 0;
    is_new_combination_.resize(tile.rows);
    is_new_combination_[row] = true;
  }
}

template <bool HasLows>
void RowEffects::add_effects() {
  using Number = std::conditional_t<HasLows, Double<Short>, Short>;
  const ColumnEffects& effects = absorption_.effects;
  const Index count = std::ssize(levels_);
  for (Index first = 0; first < effects.stride; first += short_lanes) {
    std::array<Number, tile_rows> sums;
    const Index padded = round_up(rows_, row_padding);
    std::fill_n(sums.begin(), padded, Number{});
    for (Index f = 0; f < count; ++f) {
      const double* highs = effects.highs[f].data() + first;
      const std::int32_t* levels = levels_[f].data();
      for (Index row = 0, stride = effects.stride, end = rows_; row < end; ++row) {
        const Index place = levels[row] * stride;
        const auto high = gramfit::load<Short>(highs + place);
        if constexpr (HasLows) {
          sums[row] =
              sums[row] + Number{high, gramfit::load<Short>(&effects.lows[f][first + place])};
        } else {
          sums[row] += high;
        }
      }
    }
    for (Index j = 0; j < short_lanes; ++j) {
      const Values out = of_column(first + j);
      for (Index row = 0; row < padded; ++row) {
        if constexpr (HasLows) {
          out.high[row] = sums[row].high[j];
          out.low[row] = sums[row].low[j];
        } else {
          out.high[row] = sums[row][j];
        }
      }
    }
  }
}

Values RowEffects::of_column(Index position) const {
  const ColumnEffects& effects = absorption_.effects;
  return {sums_[position], effects.has_lows() ? sums_[effects.stride + position] : nullptr};
}

void RowEffects::write_negated(Index position, Values out) const {
  const auto [high, low] = of_column(position);
  const Index padded = round_up(rows_, row_padding);
  std::transform(high, high + padded, out.high, std::negate());
  if (low != nullptr) std::transform(low, low + padded, out.low, std::negate());
}

bool RowEffects::load(const Tile& tile, std::span<Index> unseen) {
  rows_ = tile.rows;
  unseen_ = unseen;
  any_unseen_ = false;
  is_new_combination_.clear();
  for (Index factor = 0; factor < std::ssize(levels_); ++factor) find_levels(tile, factor);
  absorption_.effects.has_lows() ? add_effects<true>() : add_effects<false>();
  return any_unseen_;
}

bool RowEffects::mark_undetermined(double* marks) const {
  for (Index row = 0; row < std::ssize(is_new_combination_); ++row) {
    if (is_new_combination_[row]) marks[row] = 1;
  }
  for (const auto& [major, minor, of_major, of_minor] : absorption_.components) {
    for (Index row = 0; row < rows_; ++row) {
      if (of_major[levels_[major][row]] != of_minor[levels_[minor][row]]) marks[row] = 1;
    }
  }
  return !is_new_combination_.empty() || !absorption_.components.empty();
}

bool RowEffects::has_singletons() const { return absorption_.singletons > 0; }

bool RowEffects::is_singleton(Index row) const {
  for (std::size_t f = 0; f < levels_.size(); ++f) {
    if (absorption_.emptied[f][levels_[f][row]]) return true;
  }
  return false;
}

void RowEffects::add_fit(const Solution& solution, DoubleDoubleRow sums) const {
  const auto add = [&](DoubleDouble factor, Index position) {
    const auto [high, low] = of_column(position);
    add_scaled(sums, factor, {high, low == nullptr ? zeros.data() : low}, 0,
               round_up(rows_, lanes));
  };
  add({1}, solution.position());
  for (Index j = 0; j < solution.design->slope_count(); ++j) add(-solution.slopes[0][j], j);
}

void RowEffects::least_variances(double* out) const {
  const Index largest = absorption_.effects.largest;
  for (Index row = 0; row < rows_; ++row) {
    out[row] = 1 / *absorption_.sums->sums_of(largest, levels_[largest][row]).high;
  }
}

}  // namespace gramfit
