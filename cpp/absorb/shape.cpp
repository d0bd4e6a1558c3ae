#include "absorb/shape.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "columns/errors.hpp"

namespace gramfit {

AbsorbedShape::AbsorbedShape(const Plan& plan)
    : absorbed_count(std::ssize(plan.absorbed)),
      factors(plan.absorbed),
      padded_width(round_up(plan.width(), row_quantum)),
      is_weighted(plan.weight != none),
      tally_count(is_weighted || !plan.clusters.empty() ? 1 + (2 * std::ssize(plan.clusters)) : 0) {
  const auto pair_with_absorbed = [&](Index factor, const std::set<Index>& columns) {
    if (factor == 0) return;
    std::vector<Index> values;
    for (const Index column : columns) {
      if (column == 0 && !is_weighted) continue;
      values.push_back(std::ranges::find(value_columns, column) - value_columns.begin());
      if (values.back() == std::ssize(value_columns)) value_columns.push_back(column);
    }
    for (Index first = 0; first < std::min(factor, absorbed_count); ++first) {
      pairings.push_back({first, factor, values});
    }
  };
  for (Index factor = 0; factor < absorbed_count; ++factor) pair_with_absorbed(factor, {0});
  std::map<std::set<Index>, std::set<Index>> columns_by_factors;
  for (const Term& term : plan.factor_terms) {
    columns_by_factors[{term.factors.begin(), term.factors.end()}].insert(term.columns.begin(),
                                                                          term.columns.end());
  }
  for (const auto& [slots, columns] : columns_by_factors) {
    pair_with_absorbed(std::ssize(factors), columns);
    factors.emplace_back(slots.begin(), slots.end());
  }
}

Index AbsorbedShape::pairing_of(Index one, Index other) const {
  const auto found = std::ranges::find_if(pairings, [&](const Pairing& each) {
    return each.first == std::min(one, other) && each.second == std::max(one, other);
  });
  if (found == pairings.end()) throw DataError("the sums do not hold this model's terms");
  return found - pairings.begin();
}

Index AbsorbedShape::place_of(Index pairing, Index dense_column) const {
  if (dense_column == 0 && !is_weighted) return none;
  const std::vector<Index>& values = pairings[pairing].values;
  const auto found =
      std::ranges::find(values, dense_column, [&](Index value) { return value_columns[value]; });
  if (found == values.end()) throw DataError("the sums do not hold this model's terms");
  return found - values.begin();
}

}  // namespace gramfit
