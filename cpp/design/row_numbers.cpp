#include "design/row_numbers.hpp"

#include <algorithm>
#include <array>

namespace gramfit {

RowNumbers::RowNumbers(const Plan& plan, Index capacity, RowMemory& memory)
    : padded_(round_up(plan.width(), row_quantum)),
      length_(plan.keeps_low ? 2 * padded_ : padded_),
      columns_(length_),
      memory_(memory.borrow(capacity * length_)),
      values_((*memory_)[0]) {}

void RowNumbers::put(const Tile& tile, const std::int32_t* places) {
  std::ranges::fill(columns_, zeros.data());
  columns_[0] = tile.weight == nullptr ? ones.data() : tile.weight;
  for (Index j = 1; j <= std::ssize(tile.dense); ++j) {
    columns_[j] = tile.dense[j - 1].high;
    if (has_low() && tile.dense[j - 1].low != nullptr)
      columns_[padded_ + j] = tile.dense[j - 1].low;
  }
  const double* const* columns = columns_.data();
  const Index length = length_;
  for (Index row = 0; row < tile.rows; row += lanes) {
    std::array<double*, lanes> out;
    for (Index k = 0; k < lanes; ++k) out[k] = (*this)[places[row + k]];
    for_each_square(length, [&]<typename Value>(Value, Index top, Index j) {
      const std::array square = rows_of<Value>(columns + j, row + top);
#pragma GCC unroll 8
      for (Index k = 0; k < Index{sizeof(Value) / sizeof(double)}; ++k)
        store(out[top + k] + j, square[k]);
    });
  }
}

}  // namespace gramfit
