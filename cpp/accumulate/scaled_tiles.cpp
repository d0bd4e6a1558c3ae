#include "accumulate/scaled_tiles.hpp"

#include <cmath>

#include "kernels/double_double_row.hpp"

namespace gramfit {

void copy_padded(const Values& column, Index count, const Destination& to) {
  copy_column(column.high, count, to);
  // Next to a large shift, what rounding took from a value can matter.
  const double* scale = to.scale == nullptr ? ones.data() : to.scale;
  for (Index row = 0; column.low != nullptr && row < count; ++row) {
    to.data[row] += scale[row] == 0 ? 0 : scale[row] * column.low[row];
  }
  std::fill(to.data + count, to.data + round_up(count, row_padding), 0);
}

ScaledTiles::ScaledTiles(TileReader& reader, Index width, Index most_rows)
    : reader_(reader),
      width_(width),
      length_(most_rows),
      panel_(most_rows, round_up(width + 1, row_quantum)) {}

// Of the next tile's rows, how many to fetch while a tile is packed. The kernel fetches the rest.
// Sharing them by the time that each takes keeps the memory busy throughout, until the kernel takes
// so long that it can fetch them all.
Index ScaledTiles::rows_fetched_in_packing(Index rows) const {
  constexpr Index width_of_equal_times = 12;
  if (width_ > 28) return 0;
  return rows * width_of_equal_times / (width_of_equal_times + std::max<Index>(width_, 6));
}

const Lines& ScaledTiles::left_to_fetch(Index first, Index count) {
  reader_.share_fetching(first, count, rows_fetched_in_packing(count), ahead_);
  return ahead_;
}

// Fills the first column, and gives the totals of the positive weights.
WeightTotals ScaledTiles::set_scale(const double* weights, Index count) {
  double* scale = panel_[0];
  WeightTotals totals;
  totals.add(weights, count,
             [scale](Index row, Vector given) { store(scale + row, square_root(given)); });
  if (weights == nullptr && ones_ != count) std::fill_n(scale, count, 1);
  ones_ = weights == nullptr ? count : 0;
  std::fill(scale + count, scale + round_up(count, row_padding), 0);
  return totals;
}

bool ScaledTiles::read_directly(const DirectColumns& columns, Index first, Index count,
                                const double* shift, WeightTotals& totals) {
  if (!columns.find_codes(first, count, codes_)) return false;
  const Index fetched = columns.is_cached ? 0 : rows_fetched_in_packing(count);
  const double no_shift = 0;
  double* weights = columns.weights.empty() ? nullptr : panel_[width_];
  const Destination to{panel_[1], panel_.stride(), shift + 1,
                       weights == nullptr ? nullptr : panel_[0]};
  if (!columns.weights.gather(first, count, {weights, 0, &no_shift, nullptr}, fetched))
    return false;
  const WeightTotals added = set_scale(weights, count);
  if (added.rows < count || !columns.dense.gather(first, count, to, fetched)) return false;
  totals.add(added);
  return true;
}

const Panel& ScaledTiles::read(Index first, Index count, const double* shift,
                               WeightTotals& totals) {
  const DirectColumns* direct = last_was_whole_ ? reader_.direct() : nullptr;
  if (direct != nullptr && read_directly(*direct, first, count, shift, totals)) return panel_;
  if (const Tile* shifted = reader_.read_shifted(first, count, shift, panel_)) {
    codes_ = shifted->codes;
    totals.add(set_scale(nullptr, count));
    for (Index j = 1; j < width_; ++j)
      std::fill(panel_[j] + count, panel_[j] + round_up(count, row_padding), 0);
    return panel_;
  }
  const Tile& tile = reader_.read(first, count);
  codes_ = tile.codes;
  const WeightTotals added = set_scale(tile.weight, count);
  last_was_whole_ = added.rows == count;
  totals.add(added);
  const double* scale = tile.weight == nullptr ? nullptr : panel_[0];
  for (Index j = 0; j < std::ssize(tile.dense); ++j) {
    copy_padded(tile.dense[j], count, {panel_[j + 1], 0, shift + j + 1, scale});
  }
  return panel_;
}

}  // namespace gramfit
