#include "accumulate/shift.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <span>

namespace gramfit {
namespace {

constexpr Index sampled_rows = 8;
constexpr double most_cancellation = 16;

// 0 if the mean is small beside the spread, and otherwise the value that is nearest to the mean.
double typical_value(const double* values, std::span<const Index> rows) {
  const auto count = static_cast<double>(rows.size());
  double typical = values[rows[0]];
  double sum = 0;
  for (const Index row : rows) sum += values[row] - typical;
  const double mean = typical + (sum / count);
  double squares = 0;
  for (const Index row : rows) {
    squares += (values[row] - mean) * (values[row] - mean);
    if (std::abs(values[row] - mean) < std::abs(typical - mean)) typical = values[row];
  }
  if (mean * mean * count < squares) typical = 0;
  // A tiny shift is the only trace of values whose squares underflow.
  for (const Index row : rows) {
    if (typical == 0 && std::abs(values[row]) < least_magnitude) typical = values[row];
  }
  return typical;
}

// Mostly the first rows are all kept, and the rest of a wide tile would be costly.
const Tile& read_sample(TileReader& reader, Index first, Index count) {
  if (count > 8 * sampled_rows) {
    const Tile& tile = reader.read(first, sampled_rows);
    if (tile.weight == nullptr || std::count(tile.weight, tile.weight + sampled_rows, 0.0) == 0)
      return tile;
  }
  return reader.read(first, count);
}

double centred_squares(const Moments& moments, Index column) {
  const double sum = moments.at(0, column).high;
  return moments.at(column, column).high - (sum * (sum / moments.weight()));
}

}  // namespace

bool choose_shift(const Segment& segment, Index tile_length, Moments& moments) {
  const Index end = segment.first + segment.rows;
  for (Index start = segment.first; start < end; start += tile_length) {
    const Tile& tile = read_sample(segment.reader, start, std::min(tile_length, end - start));
    std::array<Index, sampled_rows> kept{};
    Index count = 0;
    for (Index row = 0; row < tile.rows && count < sampled_rows; ++row) {
      if (tile.keeps(row)) kept[count++] = row;
    }
    if (count == 0) continue;
    for (Index j = 1; j < moments.plan().width(); ++j) {
      moments.shift()[j] = typical_value(tile.dense[j - 1].high, std::span(kept).first(count));
    }
    return true;
  }
  return false;
}

bool is_near_centre(const Moments& moments, Index column) {
  return column == 0 ||
         !(most_cancellation * centred_squares(moments, column) < moments.at(column, column).high);
}

bool is_near_centre(const Moments& moments) {
  for (Index j = 1; j < moments.plan().width(); ++j) {
    if (!is_near_centre(moments, j)) return false;
  }
  return true;
}

bool seems_whole(const Moments& moments, Index column) {
  const auto is_whole = [](double value) { return value == std::trunc(value); };
  const DoubleDouble squares = moments.at(column, column);
  return moments.totals.weight == static_cast<double>(moments.totals.rows) &&
         moments.totals.log_weight == 0 && is_whole(moments.shift()[column]) &&
         is_whole(moments.at(0, column).high) && is_whole(squares.high) && squares.low == 0 &&
         squares.high < 0x1p52;
}

Moments empty_near_mean(const Moments& moments) {
  Moments fresh(moments.plan());
  for (Index j = 1; j < moments.plan().width(); ++j) {
    const double mean = moments.mean(j);
    const double spread = 4 * centred_squares(moments, j) / moments.weight();
    const double whole = std::round(mean);
    if (mean * mean < spread) continue;
    const bool stays_whole = seems_whole(moments, j) && (whole - mean) * (whole - mean) < spread;
    fresh.shift()[j] = stays_whole ? whole : mean;
  }
  return fresh;
}

}  // namespace gramfit
