#include "describe/running_statistics.hpp"

#include <algorithm>
#include <array>

namespace gramfit {
namespace {

constexpr Index block_size = 512;

RunningStatistics of_block(std::span<const double> values, std::span<const double> weights) {
  RunningStatistics block;
  if (values.empty()) return block;
  block.rows = std::ssize(values);
  block.first = block.last = values[0];
  double total = 0;
  for (Index row = 0; row < block.rows; ++row) {
    const double value = values[row];
    block.weight += weights[row];
    total += weights[row] * (value - block.first);
    block.absolute += weights[row] * std::abs(value);
    block.squared_steps += (value - block.last) * (value - block.last);
    block.least = std::min(block.least, value);
    block.most = std::max(block.most, value);
    block.last = value;
  }
  block.mean_from_first = total / block.weight;
  for (Index row = 0; row < block.rows; ++row) {
    const double deviation = values[row] - block.first - block.mean_from_first;
    const double square = weights[row] * deviation * deviation;
    block.squares += square;
    block.cubes += square * deviation;
    block.fourth_powers += square * deviation * deviation;
  }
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
  std::array<double, block_size> kept{};
  std::array<double, block_size> kept_weights{};
  for (Index start = 0; start < std::ssize(values); start += block_size) {
    Index count = 0;
    for (Index row = start; row < std::min(start + block_size, std::ssize(values)); ++row) {
      kept[count] = values[row];
      kept_weights[count] = weights == nullptr ? 1 : weights[row];
      if (std::isnan(kept[count]) || std::isnan(kept_weights[count])) {
        ++missing;
      } else if (kept_weights[count] > 0) {
        ++count;
      }
    }
    merge(of_block(std::span(kept).first(count), kept_weights));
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
