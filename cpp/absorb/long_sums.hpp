#pragma once

#include <algorithm>
#include <utility>

#include "absorb/absorbed_sums.hpp"
#include "design/strata.hpp"

namespace gramfit {

// Tied rows' rounding errors all have one sign, and would add up over a level of very many rows to
// more than a redundant column may keep. So such sums start afresh from time to time.
class LongSums {
 public:
  explicit LongSums(Index padded_width) : width_(padded_width) {}

  // Takes the sums of those of these rows' levels that far outweigh the row.
  void set_aside(Index factor, const std::int32_t* levels, const RowStore& rows, LevelSums& from) {
    constexpr double least_rows = 512;
    for (Index row = 0; row < rows.size(); ++row) {
      double* sums = level_row(from.sums.data(), levels[row], width_).high;
      if (*sums < least_rows * rows[row].weight()) continue;
      places_.emplace_back(factor, levels[row]);
      sums_.insert(sums_.end(), sums, sums + (2 * width_));
      std::fill_n(sums, 2 * width_, 0);
    }
  }

  void restore(std::vector<LevelSums>& to) {
    for (Index i = 0; const auto& [factor, level] : places_) {
      add_scaled(level_row(to[factor].sums.data(), level, width_), {1},
                 level_row(sums_.data(), i++, width_), 0, width_);
    }
    places_.clear();
    sums_.clear();
  }

 private:
  Index width_;
  std::vector<std::pair<Index, Index>> places_;  // factor and level
  std::vector<double> sums_;
};

}  // namespace gramfit
