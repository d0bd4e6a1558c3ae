#pragma once

#include <bit>
#include <cmath>
#include <cstdint>
#include <numbers>

#include "kernels/panel.hpp"

namespace gramfit {

// Totals over the rows that have a positive weight. Whole weights add up exactly here, which they
// do not in cross-products made from √w.
struct WeightTotals {
  // Adds a tile's weights, which are readable up to the padding. Null means all 1.
  void add(const double* weights, Index count) {
    add(weights, count, [](Index, Vector) {});
  }

  // Meanwhile shows `visit` each vector of weights, with zeros past the end.
  template <typename Visit>
  void add(const double* weights, Index count, Visit&& visit) {
    if (weights == nullptr) {
      rows += count;
      weight += static_cast<double>(count);
      return;
    }
    // Multiplying the mantissas and adding the exponents saves a logarithm for each row.
    using Bits = decltype(Vector{} < Vector{});
    constexpr std::int64_t mantissa_mask = (std::int64_t{1} << 52) - 1;
    constexpr std::int64_t bias = 1023;
    static_assert(tile_rows / lanes < bias);
    Vector position = lane_numbers() - static_cast<double>(count);
    Vector product = broadcast(1);
    Vector sum{};
    Bits exponents{};
    Bits kept{};
    for (Index row = 0; row < count; row += lanes, position += lanes) {
      const Vector given = position < 0 ? load(weights + row) : Vector{};
      visit(row, given);
      const Vector factor = given > 0 ? given : broadcast(1);
      const Bits subnormal = factor < 0x1p-1022;
      const auto bits = std::bit_cast<Bits>(subnormal ? factor * 0x1p64 : factor);
      sum += given;
      kept -= given > 0;
      exponents += (bits >> 52) - bias - (subnormal & 64);
      product *= std::bit_cast<Vector>((bits & mantissa_mask) | (bias << 52));
    }
    double mantissa = 1;
    for (Index i = 0; i < lanes; ++i) {
      mantissa *= product[i];
      rows += kept[i];
      log_weight += static_cast<double>(exponents[i]) * std::numbers::ln2;
    }
    weight += sum_lanes(sum);
    log_weight += std::log(mantissa);
  }

  void add(const WeightTotals& other) {
    rows += other.rows;
    weight += other.weight;
    log_weight += other.log_weight;
    forgotten += other.forgotten;
  }

  // The n of a fit. A row with a frequency weight is several, and one that has decayed is less.
  double observations(bool are_frequencies) const {
    return are_frequencies ? weight : static_cast<double>(rows) - forgotten;
  }

  Index rows = 0;
  double weight = 0;
  double log_weight = 0;
  double forgotten = 0;  // what decay has taken from the count of rows
};

}  // namespace gramfit
