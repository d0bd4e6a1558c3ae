#pragma once

#include <span>
#include <vector>

#include "absorb/lists.hpp"
#include "columns/key_table.hpp"
#include "columns/levels.hpp"

namespace gramfit {

// The levels of a factor that crosses one or more columns, as state^year does. They are the
// combinations of the columns' labels, numbered from 0 in the order met.
class CrossedLevels {
 public:
  explicit CrossedLevels(Index columns) : columns_(columns), combinations_(columns) {}

  // The code here of each of some levels. Level i has the label `codes[j][i]` of `labels[j]`.
  LevelCodes add_each(std::span<const LabelList* const> labels, std::span<const LevelCodes> codes);
  LevelCodes add_each(const CrossedLevels& other);

  // From a code in each of `columns`. -1 if absent.
  std::int32_t find(const std::int32_t* codes) const {
    return is_crossed() ? combinations_.find(codes) : *codes;
  }

  Index size() const { return is_crossed() ? combinations_.size() : columns_[0].size(); }
  bool is_crossed() const { return columns_.size() > 1; }
  const std::vector<LevelTable>& columns() const { return columns_; }
  LevelCodes codes_in(Index column) const;  // of each level

 private:
  std::vector<LevelTable> columns_;
  KeyTable<std::int32_t, any_width> combinations_;  // empty for one column
};

}  // namespace gramfit
