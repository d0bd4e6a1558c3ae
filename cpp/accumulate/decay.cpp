#include "accumulate/decay.hpp"

#include <algorithm>

namespace gramfit {
namespace {

// A group or level that gets no more rows would in the end underflow, and lose its digits. So a
// stratum stops at the first of these weights, and a cell that falls to the second is emptied.
constexpr double least_stratum_weight = 1e-200;
constexpr double least_cell_weight = 1e-270;

void scale(const Trapezoid& shape, double* values, double factor) {
  const auto scale_row = [&](DoubleDoubleRow row, Index first) {
    for (Index b = first; b < shape.width(); ++b) row.set(b, row[b] * DoubleDouble{factor});
  };
  for (Index a = 0; a < shape.height(); ++a) scale_row(shape.row(values, a), round_down(a));
  if (shape.has_diagonal()) scale_row(shape.diagonal(values), shape.height());
}

void decay_stratum(Moments& moments, double factor) {
  const Plan& plan = moments.plan();
  factor = std::clamp(least_stratum_weight / moments.weight(), factor, 1.0);
  WeightTotals& totals = moments.totals;
  totals.forgotten = static_cast<double>(totals.rows) - (factor * totals.observations(false));
  totals.weight *= factor;
  totals.log_weight *= factor;
  moments.centred_weight *= factor;
  scale(plan.dense_shape, moments.dense(), factor);
  for (std::size_t t = 0; t < plan.tables.size(); ++t) {
    const Trapezoid& shape = plan.tables[t].shape;
    for (Index cell = 0; cell < moments.tables[t].keys.size(); ++cell) {
      double* values = moments.tables[t].values.data() + (cell * shape.size());
      scale(shape, values, *values * factor < least_cell_weight ? 0 : factor);
    }
  }
}

}  // namespace

void decay(Sums& sums, double factor) {
  for (Index i = 0; i < std::ssize(sums.strata()); ++i) decay_stratum(sums.stratum(i), factor);
}

std::vector<double> forgotten_by_stratum(const Sums& sums) {
  std::vector<double> result;
  result.reserve(sums.strata().size());
  for (const Moments& moments : sums.strata()) result.push_back(moments.totals.forgotten);
  return result;
}

void restore_forgotten(Sums& sums, std::span<const double> forgotten) {
  const auto is_possible = [](double count, const Moments& moments) {
    return count >= 0 && count <= static_cast<double>(moments.totals.rows);
  };
  if (!std::ranges::equal(forgotten, sums.strata(), is_possible)) {
    throw DataError("the saved sums have forgotten more rows than they hold");
  }
  for (Index i = 0; i < std::ssize(forgotten); ++i) sums.stratum(i).totals.forgotten = forgotten[i];
}

}  // namespace gramfit
