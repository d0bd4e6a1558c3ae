#include "accumulate/level_limit.hpp"

#include <algorithm>

#include "columns/with_commas.hpp"

namespace gramfit {

void refuse_unsolvable(const Sums& sums) {
  constexpr Index many_cells = 500'000;
  const Plan& plan = sums.plan();
  if (plan.group != none || sums.strata().empty()) return;  // a group may have few of the levels
  const auto levels = [&](Index factor) { return sums.levels[factor].size(); };
  for (std::size_t t = 0; t < plan.tables.size(); ++t) {
    const std::vector<Index>& factors = plan.tables[t].factors;
    const Index cells = sums.strata()[0].tables[t].keys.size() * std::ssize(sums.strata());
    if (factors.size() != 2 || cells < many_cells) continue;
    const auto [smaller, larger] = std::ranges::minmax(factors, {}, levels);
    const Index room = most_columns_beside(levels(larger), plan.response_count);
    if (levels(smaller) - 1 <= room) continue;
    throw DataError(
        quote(plan.level_slots[larger].name) + " has at least " + with_commas(levels(larger)) +
        " levels, which leaves memory for " + with_commas(room) + " other coefficients, but " +
        quote(plan.level_slots[smaller].name) + " has at least " + with_commas(levels(smaller)) +
        " levels. Absorb them, as in 'y ~ x | a + b', or merge rare levels.");
  }
}

}  // namespace gramfit
