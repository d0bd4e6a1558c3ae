#include "solve/explicit_sandwich.hpp"

#include <algorithm>
#include <cmath>

#include "run/ranges.hpp"

namespace gramfit {
namespace {

// Rows of the design that each set one slope.
SparseRows slope_rows(const Design& design) {
  SparseRows rows;
  for (const Index column : design.arrangement->slope_columns) rows.push_back({{column, {1}}});
  return rows;
}

// Rows of the design that each set one level, with the slopes at their origin.
SparseRows level_rows(const Design& design) {
  const Arrangement& arrangement = *design.arrangement;
  SparseRows rows(design.level_count());
  for (Index level = 0; level < design.level_count(); ++level) {
    SparseRow& row = rows[level] = {{arrangement.level_columns[level], {1}}};
    if (!arrangement.is_indicator(level)) continue;
    if (arrangement.baseline != none && level != arrangement.baseline)
      row.push_back({arrangement.level_columns[arrangement.baseline], {1}});
    for (const Index j : arrangement.numbers().positions)
      row.push_back({arrangement.slope_columns[j], {design.origin[j]}});
  }
  return rows;
}

Matrix times_transpose(const Matrix& left, const Matrix& right, const Schedule& schedule) {
  Matrix result(left.rows, right.rows);
  run_ranges(left.rows, schedule, [&](Index first, Index last) {
    multiply_by_transpose(left.view(first, last), right.view(), result[first], right.rows);
  });
  return result;
}

}  // namespace

ExplicitSandwich::ExplicitSandwich(const Design& design, const Meat& meat, const Schedule& schedule)
    : blocks_(design.level_count(), design.arrangement->block_width) {
  const auto units_of = [&](const SparseRows& given, std::vector<Scale>& scales) {
    WhitenedRows rows = design.whiten(given, schedule);
    for (Index i = 0; i < rows.dense.rows; ++i) {
      const double length = make_unit_length(rows, i);
      scales.push_back({length, meat.size_of_terms(rows, i)});
    }
    return rows;
  };
  const WhitenedRows slopes = units_of(slope_rows(design), slope_scales_);
  const WhitenedRows levels = units_of(level_rows(design), level_scales_);
  slopes_ = times_transpose(meat.dense_products(slopes, schedule), slopes.dense, schedule);
  const Matrix products = meat.dense_products(levels, schedule);
  levels_ = times_transpose(products, slopes.dense, schedule);
  for (Index level = 0; level < blocks_.rows; ++level) {
    for (Index start = design.arrangement->block_start(level), k = start; k <= level; ++k)
      blocks_[level][k - start] = meat.form(levels, level, products[level], k);
  }
}

double ExplicitSandwich::ratio(RowValues slopes, RowValues levels, double variance) const {
  const double unit = 1 / std::sqrt(variance);
  double sum = 0;
  double size = 0;
  for (const auto& [level, share] : levels) {
    double product = 0;
    for (const auto& [other, its] : levels) {
      product += its * unit * level_scales_[other].length *
                 blocks_[std::max(level, other)][std::min(level, other) - levels[0].first];
    }
    const double scaled = share * unit * level_scales_[level].length;
    sum += scaled * product;
    size += std::abs(scaled) * level_scales_[level].size;
  }
  for (const auto& [slope, value] : slopes) {
    double product = 0;
    for (const auto& [level, share] : levels)
      product += 2 * share * unit * level_scales_[level].length * levels_[level][slope];
    for (const auto& [other, its] : slopes)
      product += its * unit * slope_scales_[other].length * slopes_[slope][other];
    const double scaled = value * unit * slope_scales_[slope].length;
    sum += scaled * product;
    size += std::abs(scaled) * slope_scales_[slope].size;
  }
  return sum >= least_share_of_form * size * size ? sum : -1;
}

}  // namespace gramfit
