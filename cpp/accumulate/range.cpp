#include "accumulate/range.hpp"

#include <cmath>

namespace gramfit {
namespace {

[[noreturn]] void refuse(const Moments& moments, Index column, const std::string& size) {
  const std::string subject =
      column == 0 ? "the weights"
                  : "the values of " + quote(moments.plan().column_names[column - 1]);
  throw DataError(subject + " are too " + size +
                  ": the root of a weighted sum of squares must lie between 1e-125 and 1e125. "
                  "Change their unit.");
}

}  // namespace

double column_norm(const Moments& moments, Index column) {
  if (column == 0) return std::sqrt(moments.weight());
  const double shift = moments.shift()[column];
  const double cross = (2 * moments.at(0, column).high) + (shift * moments.weight());
  return std::sqrt(std::abs(moments.at(column, column).high + (shift * cross)));
}

void refuse_overflow(const Moments& moments) {
  for (Index j = 0; j < moments.plan().width(); ++j) {
    if (!(column_norm(moments, j) < 1 / least_magnitude)) refuse(moments, j, "large");
  }
}

void refuse_underflow(const Moments& moments, Index column) {
  if (column_norm(moments, column) >= least_magnitude) return;
  bool all_zero = moments.shift()[column] == 0;
  for (Index j = 0; j < moments.plan().width(); ++j) all_zero &= moments.at(j, column).high == 0;
  if (!all_zero) refuse(moments, column, "small");
}

}  // namespace gramfit
