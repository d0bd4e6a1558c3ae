#include "describe/running_statistics.hpp"

#include <algorithm>
#include <array>
#include <tuple>

#include "describe/extremes.hpp"

namespace gramfit {
namespace {

constexpr Index block_size = 512;

using Block = std::array<double, block_size + 1>;

// Of the first `rows`. What follows them is overwritten, to fill whole vectors.
RunningStatistics of_block(Block& values, Block& weights, Index rows) {
  RunningStatistics block;
  if (rows == 0) return block;
  block.rows = rows;
  block.first = values[0];
  block.last = values[rows - 1];
  const Index padded = round_up(rows, lanes);
  std::fill(values.begin() + rows, values.begin() + padded + 1, block.last);
  std::fill(weights.begin() + rows, weights.begin() + padded, 0);
  std::tie(block.least, block.most) = extremes(std::span(values).first(padded));

  Vector weight{};
  Vector total{};
  Vector absolute{};
  Vector squared_steps{};
  for (Index row = 0; row < padded; row += lanes) {
    const Vector x = load(&values[row]);
    const Vector w = load(&weights[row]);
    const Vector step = load(&values[row + 1]) - x;
    weight += w;
    total += w * (x - block.first);
    absolute += w * (x < 0 ? -x : x);
    squared_steps += step * step;
  }
  block.weight = sum_lanes(weight);
  block.mean_from_first = sum_lanes(total) / block.weight;
  block.absolute = sum_lanes(absolute);
  block.squared_steps = sum_lanes(squared_steps);

  Vector squares{};
  Vector cubes{};
  Vector fourth_powers{};
  for (Index row = 0; row < padded; row += lanes) {
    const Vector deviation = load(&values[row]) - block.first - block.mean_from_first;
    const Vector square = load(&weights[row]) * deviation * deviation;
    squares += square;
    cubes += square * deviation;
    fourth_powers += square * deviation * deviation;
  }
  block.squares = sum_lanes(squares);
  block.cubes = sum_lanes(cubes);
  block.fourth_powers = sum_lanes(fourth_powers);
  return block;
}

// Takes the sums of powers about a centre that lies `gap` below the mean.
void recentre(RunningStatistics& sums, double gap) {
  const double square = sums.weight * gap * gap;
  sums.fourth_powers += gap * ((4 * sums.cubes) + (gap * ((6 * sums.squares) + square)));
  sums.cubes += gap * ((3 * sums.squares) + square);
  sums.squares += square;
}

}  // namespace

void RunningStatistics::add(std::span<const double> values, const double* weights) {
  Block kept{};
  Block kept_weights{};
  for (Index start = 0; start < std::ssize(values); start += block_size) {
    const Index size = std::min(block_size, std::ssize(values) - start);
    Index usable = 0;
    for (Index row = 0; row < size; ++row) {
      kept[row] = values[start + row];
      kept_weights[row] = weights == nullptr ? 1 : weights[start + row];
      usable += Index{!std::isnan(kept[row])} & Index{kept_weights[row] > 0};
    }
    for (Index row = 0, count = 0; usable < size && row < size; ++row) {
      kept[count] = kept[row];
      kept_weights[count] = kept_weights[row];
      if (std::isnan(kept[count]) || std::isnan(kept_weights[count])) {
        ++missing;
      } else if (kept_weights[count] > 0) {
        ++count;
      }
    }
    merge(of_block(kept, kept_weights, usable));
  }
}

void RunningStatistics::merge(const RunningStatistics& later) {
  const Index all_missing = missing + later.missing;
  if (rows == 0) {
    *this = later;
  } else if (later.rows > 0) {
    const double gap = (later.first - first) + (later.mean_from_first - mean_from_first);
    const double total = weight + later.weight;
    RunningStatistics moved = later;
    recentre(moved, gap * (weight / total));
    recentre(*this, -gap * (later.weight / total));
    mean_from_first += gap * (later.weight / total);
    squares += moved.squares;
    cubes += moved.cubes;
    fourth_powers += moved.fourth_powers;
    absolute += later.absolute;
    squared_steps += later.squared_steps + ((later.first - last) * (later.first - last));
    least = std::min(least, later.least);
    most = std::max(most, later.most);
    last = later.last;
    rows += later.rows;
    weight = total;
  }
  missing = all_missing;
}

}  // namespace gramfit
