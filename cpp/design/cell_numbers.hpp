#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "columns/key_table.hpp"

namespace gramfit {

// Numbers the combinations of some columns of codes from 0, in the order met. While the codes are
// small, a plain array stands in front of the hash table.
class CellNumbers {
 public:
  // `rows` is about how many will be numbered.
  CellNumbers(Index columns, Index rows);

  // Numbers up to a tile of rows. `weight` may be null. A row of weight 0 gets 0, and is no cell.
  void number(std::span<const std::int32_t* const> codes, const double* weight, Index rows,
              std::int32_t* numbers);

  Index size() const { return keys_.size(); }
  const std::int32_t* key(Index number) const { return keys_.key(number); }

  // The count of combinations of the codes met so far, whether or not they occur together.
  double combinations() const;

 private:
  void fit_array(std::span<const std::int32_t* const> codes, Index rows);

  KeyTable<std::int32_t, any_width> keys_;
  Index longest_array_;
  std::vector<std::int32_t> largest_;  // code of each column
  std::vector<std::int32_t> key_;
  std::vector<std::int32_t> known_;  // by the codes' bits side by side; empty if that is too long
};

}  // namespace gramfit
