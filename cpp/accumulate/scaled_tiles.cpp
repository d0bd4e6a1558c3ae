#include "accumulate/scaled_tiles.hpp"

#include <cmath>

namespace gramfit {

ScaledTiles::ScaledTiles(TileReader& reader, Index width, Index most_rows, const double* shift)
    : reader_(reader), width_(width), shift_(shift + 1), panel_(most_rows, width + 1) {}

// Fills the first column. True if every weight is positive.
bool ScaledTiles::set_scale(const double* weights, Index count) {
  double* scale = panel_[0];
  Index usable = count;
  if (weights != nullptr) {
    for (Index row = 0; row < count; ++row) {
      scale[row] = std::sqrt(weights[row]);
      usable -= weights[row] > 0 ? 0 : 1;
    }
  } else if (ones_ != count) {
    std::fill_n(scale, count, 1);
  }
  ones_ = weights == nullptr ? count : 0;
  std::fill(scale + count, scale + round_up(count, row_padding), 0);
  return usable == count;
}

bool ScaledTiles::read_directly(const DirectColumns& columns, Index first, Index count,
                                WeightTotals& totals) {
  const Index fetched = rows_fetched_in_packing(count, width_);
  const double no_shift = 0;
  double* weights = columns.weights.empty() ? nullptr : panel_[width_];
  const Destination to{panel_[1], panel_.stride(), shift_,
                       weights == nullptr ? nullptr : panel_[0]};
  const bool whole =
      columns.weights.gather(first, count, {weights, 0, &no_shift, nullptr}, fetched) &&
      set_scale(weights, count) && columns.dense.gather(first, count, to, fetched);
  if (whole) totals.add(weights, count);
  return whole;
}

const Panel& ScaledTiles::read(Index first, Index count, WeightTotals& totals) {
  const DirectColumns* direct = last_was_whole_ ? reader_.direct() : nullptr;
  if (direct != nullptr && read_directly(*direct, first, count, totals)) return panel_;
  const Tile& tile = reader_.read(first, count);
  last_was_whole_ = set_scale(tile.weight, count);
  totals.add(tile.weight, count);
  const double* scale = tile.weight == nullptr ? nullptr : panel_[0];
  for (Index j = 0; j < std::ssize(tile.dense); ++j) {
    double* column = panel_[j + 1];
    copy_column(tile.dense[j].high, count, {column, 0, shift_ + j, scale});
    // Next to a large shift, what rounding took from a value can matter.
    const double* low = tile.dense[j].low;
    for (Index row = 0; low != nullptr && row < count; ++row) {
      column[row] += panel_[0][row] == 0 ? 0 : panel_[0][row] * low[row];
    }
    std::fill(column + count, column + round_up(count, row_padding), 0);
  }
  return panel_;
}

}  // namespace gramfit
