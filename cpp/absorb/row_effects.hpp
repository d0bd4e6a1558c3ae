#pragma once

#include <vector>

#include "absorb/lists.hpp"
#include "design/tile_builder.hpp"
#include "kernels/double_double_row.hpp"

namespace gramfit {

struct Absorption;
struct Solution;

// Finds the absorbed levels of a tile's rows, and adds up their effects. Results last until the
// next `load`, and mean nothing in rows that are left out or have an unseen level.
class RowEffects {
 public:
  // About `most_rows` will be loaded in all.
  RowEffects(const Absorption& absorption, const Plan& plan, const Labels& labels, Index most_rows);

  // Writes to `unseen` the level slot of each label that the fit never saw, and gives whether there
  // is any. If it saw the labels that a factor crosses but not together, the row is undetermined.
  bool load(const Tile& tile, std::span<Index> unseen);

  // Writes 1 in each row of which the effects say nothing, as when its levels are not connected.
  // Gives false if it is plain that there is none.
  bool mark_undetermined(double* marks) const;

  template <typename Visit>
  void for_each_singleton(Visit&& visit) const {
    for (Index row = 0; has_singletons() && row < rows_; ++row) {
      if (is_singleton(row)) visit(row);
    }
  }
  bool has_singletons() const;

  // Adds each row's share of the fit to sums that have room for a whole vector.
  void add_fit(const Solution& solution, DoubleDoubleRow sums) const;

  // The sums of each row's effects for a column of the arrangement, with zeros up to the padding.
  // They have low parts if the effects do.
  Values of_column(Index position) const;

  // Writes minus those. Without low parts, it leaves `out.low` alone.
  void write_negated(Index position, Values out) const;

  // Writes 1 / Σ w of each row's level of the largest factor. That is what one factor adds to a
  // row's leverage for each unit of weight, and the least that several do.
  void least_variances(double* out) const;

 private:
  bool is_singleton(Index row) const;
  void find_labels(const Tile& tile, Index factor, std::size_t column, std::int32_t* out);
  void find_levels(const Tile& tile, Index factor);
  template <bool HasLows>
  void add_effects();

  const Absorption& absorption_;
  const Plan& plan_;
  Index rows_ = 0;
  const Labels& labels_;
  std::vector<std::vector<LevelCodes>> known_;  // by factor, column and tile's code; may end early
  std::vector<LevelCodes> levels_;              // by factor and row
  LevelCodes crossed_codes_;
  std::span<Index> unseen_;
  bool any_unseen_ = false;
  std::vector<bool> is_new_combination_;
  Panel sums_;  // each column's high parts, and then any low parts
};

}  // namespace gramfit
