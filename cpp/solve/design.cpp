#include <cmath>
#include <numeric>

#include "solve/solution.hpp"

namespace gramfit {
namespace {

// Sets `centred` to the slopes' part of the contrast that picks one level's coefficient.
void centre_level(const Design& design, Index level, DoubleDoubleMatrix& centred) {
  const Index baseline = design.arrangement->baseline;
  const Index count = design.slope_count();
  centred.set_zero();
  if (baseline != none && level != baseline) {
    add_scaled(centred[0], {1}, design.means[baseline], 0, count);
  } else {
    for (Index j = 0; j < count; ++j) centred[0].high[j] = -design.origin[j];
  }
  add_scaled(centred[0], {-1}, design.means[level], 0, count);
}

}  // namespace

void refuse_huge_matrix(Index rows, Index columns) {
  if (rows * columns * Index{sizeof(double)} <= limits::sum_bytes) return;
  throw DataError("this needs a matrix of " + std::to_string(rows) + " by " +
                  std::to_string(columns) + " numbers, which is past the limit of " +
                  std::to_string(limits::sum_bytes >> 30) + " GiB. Use fewer levels or clusters.");
}

Matrix Design::whiten(const double* contrasts, Index count) const {
  refuse_huge_matrix(count, rank);
  Matrix result(count, rank);
  DoubleDoubleMatrix scratch(1, arrangement->size());
  const DoubleDoubleRow centred = scratch[0];
  std::vector<DoubleDouble> shares(level_count());
  for (Index row = 0; row < count; ++row, contrasts += layout->width) {
    DoubleDouble contrasted;
    for (Index level = 0; level < level_count(); ++level) {
      shares[level] = {contrasts[arrangement->level_columns[level]]};
      if (level != arrangement->baseline) contrasted = contrasted + shares[level];
    }
    DoubleDouble constant = contrasted;
    if (arrangement->baseline != none) {
      constant = shares[arrangement->baseline];
      shares[arrangement->baseline] = constant - contrasted;
    }
    for (Index j = 0; j < slope_count(); ++j) {
      centred.set(j, DoubleDouble{contrasts[arrangement->slope_columns[j]]} -
                         (constant * DoubleDouble{origin[j]}));
    }
    for (Index level = 0; level < level_count(); ++level) {
      if (shares[level].high == 0) continue;
      result[row][level] = shares[level].high / std::sqrt(level_weights[level].high);
      add_scaled(centred, -shares[level], means[level], 0, slope_count());
    }
    factorization.whiten(centred, result[row] + level_count());
  }
  return result;
}

std::vector<double> Design::unit_errors() const {
  std::vector<double> result(layout->width, NAN);
  std::vector<double> values = factorization.inverse_diagonal();
  for (Index j = 0; j < slope_count(); ++j) {
    if (factorization.keeps(j)) result[arrangement->slope_columns[j]] = std::sqrt(values[j]);
  }
  values.resize(rank - level_count());
  DoubleDoubleMatrix centred(1, arrangement->size());
  const Index baseline = arrangement->baseline;
  for (Index level = 0; level < level_count(); ++level) {
    centre_level(*this, level, centred);
    factorization.whiten(centred[0], values.data());
    double variance = 1 / level_weights[level].high;
    if (baseline != none && level != baseline) variance += 1 / level_weights[baseline].high;
    result[arrangement->level_columns[level]] =
        std::sqrt(std::inner_product(values.begin(), values.end(), values.begin(), variance));
  }
  return result;
}

std::vector<double> Design::inflation() const {
  std::vector<double> result = unit_errors();
  for (double& value : result) value *= value;
  for (Index j = 0; j < slope_count(); ++j) {
    result[arrangement->slope_columns[j]] *= columns[j].spread;
  }
  const DoubleDouble total =
      std::accumulate(level_weights.begin(), level_weights.end(), DoubleDouble{});
  for (Index level = 0; level < level_count(); ++level) {
    const DoubleDouble weight = level_weights[level];
    const double spread = weight.high * (layout->intercept ? ((total - weight) / total).high : 1);
    result[arrangement->level_columns[level]] *= level == arrangement->baseline ? NAN : spread;
  }
  return result;
}

}  // namespace gramfit
