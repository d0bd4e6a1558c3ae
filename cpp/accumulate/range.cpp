#include "accumulate/range.hpp"

#include <cmath>

namespace gramfit {
namespace {

[[noreturn]] void refuse(const Sums& sums, Index column, const std::string& size) {
  const std::string subject =
      column == 0 ? "the weights" : "the values of " + quote(sums.plan().column_names[column - 1]);
  throw DataError(subject + " are too " + size +
                  ": the root of a weighted sum of squares must lie between 1e-125 and 1e125. "
                  "Change their unit.");
}

}  // namespace

double column_norm(const Sums& sums, Index column) {
  if (column == 0) return std::sqrt(sums.weight());
  const double shift = sums.shift()[column];
  const double cross = (2 * sums.at(0, column).high) + (shift * sums.weight());
  return std::sqrt(std::abs(sums.at(column, column).high + (shift * cross)));
}

void refuse_overflow(const Sums& sums) {
  for (Index j = 0; j < sums.plan().width(); ++j) {
    if (!(column_norm(sums, j) < 1 / least_magnitude)) refuse(sums, j, "large");
  }
}

void refuse_underflow(const Sums& sums, Index column) {
  if (column_norm(sums, column) >= least_magnitude) return;
  bool all_zero = sums.shift()[column] == 0;
  for (Index j = 0; j < sums.plan().width(); ++j) all_zero &= sums.at(j, column).high == 0;
  if (!all_zero) refuse(sums, column, "small");
}

}  // namespace gramfit
