#include "describe/recurrence.hpp"

#include <algorithm>
#include <cmath>

#include "run/ranges.hpp"

namespace gramfit {
namespace {

void fill(const Design& design, Index degree, double* out) {
  const Factorization& factorization = design.factorization;
  double norm = out[1] = std::sqrt(design.level_weights[0].high);
  DoubleDouble earlier;  // the second coefficient of the monic polynomial of degree k
  for (Index k = 0; k < degree; ++k) {
    const DoubleDouble second = k == 0 ? -(design.means[0][0] + DoubleDouble{design.origin[0]})
                                       : factorization.eliminator()[k][k - 1];
    out[2 + k] = (earlier - second).high;
    if (!factorization.keeps(k)) return;
    out[0] = static_cast<double>(k + 1);
    out[2 + degree + k] = 1 / factorization.scale(k) / norm;
    norm = 1 / factorization.scale(k);
    earlier = second;
  }
}

}  // namespace

Matrix recurrences(const Sums& sums, const std::shared_ptr<const Layout>& layout,
                   std::span<const std::string> groups, const Schedule& schedule) {
  const Index degree = layout->width - 1;
  Matrix result(std::max<Index>(1, std::ssize(groups)), 2 + (2 * degree));
  const std::vector<WeightTotals> totals = sums.group_totals();
  run_ranges(result.rows, schedule, [&](Index first, Index last) {
    for (Index i = first; i < last; ++i) {
      result[i][1] = 1;
      std::fill_n(result[i] + 2 + degree, degree, 1);
      const Index group = groups.empty() ? none : sums.groups.find(groups[i]);
      if (!groups.empty() && (group == none || totals[group].rows == 0)) continue;
      fill(*solve(sums, group, layout, {}, {}, false)[0].design, degree, result[i]);
    }
  });
  return result;
}

}  // namespace gramfit
