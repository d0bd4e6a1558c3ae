#include "predict/flat_predictor.hpp"

#include <cmath>

namespace gramfit {

FlatPredictor::FlatPredictor(const Solutions& solutions, const Plan& plan, const LabelList& labels,
                             Job& job)
    : fits_(*solutions.flat_fits()), group_slot_(plan.group), groups_(solutions.positions(labels)) {
  fits_.layout().check(plan, *fits_.layout().labels);
  fits_.prepare(groups_, job);
}

const Tile* FlatPredictor::run(const Tile& tile, double* out) {
  const std::int32_t* codes = tile.codes[group_slot_];
  std::array<std::int32_t, tile_rows> groups;
  for (Index row = 0; row < tile.rows; ++row) {
    groups[row] = tile.keeps(row) ? groups_[codes[row]] : -1;
    __builtin_prefetch(fits_.fit(std::max(groups[row], 0)));
  }
  columns_.clear();
  for (const Index column : fits_.layout().plain.numbers().columns) {
    columns_.push_back(tile.dense.at(column - 1));
  }
  for (Index row = 0; row < tile.rows; ++row) {
    if (groups[row] < 0) {
      out[row] = NAN;
      continue;
    }
    const double* fit = fits_.fit(groups[row]);
    double sum = fit[1];
    for (const double* term = fit + 2; const auto& [high, low] : columns_) {
      const double shifted = high[row] - term[1];
      sum = multiply_add(term[0], low == nullptr ? shifted : shifted + low[row], sum);
      term += 2;
    }
    out[row] = sum + fit[0];
  }
  for (Index row = 0; tile.offset != nullptr && row < tile.rows; ++row)
    out[row] += tile.offset[row];
  if (!any_missing(groups.data(), tile.rows)) return nullptr;
  for (Index row = 0; row < tile.rows; ++row) {
    is_left_[row] = groups[row] < 0 && tile.keeps(row) ? 1 : 0;
  }
  left_ = tile;
  left_.weight = is_left_.data();
  return &left_;
}

}  // namespace gramfit
