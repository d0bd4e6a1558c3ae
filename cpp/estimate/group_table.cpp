#include "estimate/group_table.hpp"

#include <algorithm>

#include "absorb/absorption.hpp"
#include "run/ranges.hpp"

namespace gramfit {
namespace {

// What the table keeps of one group.
struct GroupRow {
  void fill(const Solutions& solutions, Index group) {
    try {
      std::optional<Coding> own;
      const Solution solution = solutions.solve(group, own);
      errors = solution.standard_errors({});
      coefficients = solution.coefficients();
      alpha = solution.alpha;
      sse = solution.sse;
      observations = solution.design->observations;
      if (const auto& absorption = solution.design->absorption) singletons = absorption->singletons;
      df = solution.df_resid() > 0 ? solution.df_test() : 0;
      if (!own) return;
      names = own->names_beside(solutions.coding());
      has_other_baseline = own->has_other_baseline(solutions.coding());
    } catch (const DataError& error) {
      *this = {};
      fault = error.what();
    }
  }

  std::vector<DoubleDouble> coefficients;
  std::vector<double> errors;
  std::vector<std::string> names;  // empty if the group has every level
  std::string fault;
  double alpha = 0;
  double sse = 0;
  double observations = 0;
  double df = 0;
  Index singletons = 0;
  bool has_other_baseline = false;
};

}  // namespace

GroupTable::GroupTable(const Solutions& solutions, const Schedule& schedule) {
  std::vector<std::int32_t> full_codes;
  const auto append = [&](Index group, const GroupRow& row) {
    if (!row.fault.empty()) faults[group] = row.fault;
    if (row.has_other_baseline) with_other_baseline.push_back(group);
    fits.coefficients.insert(fits.coefficients.end(), row.coefficients.begin(),
                             row.coefficients.end());
    fits.starts.push_back(std::ssize(fits.coefficients));
    fits.alphas.push_back(row.alpha);
    observations.push_back(row.observations);
    singletons += row.singletons;
    sse.push_back(row.sse);
    df.push_back(row.df);
    errors.insert(errors.end(), row.errors.begin(), row.errors.end());
    for (const std::string& name : row.names) name_codes.push_back(names.add(name));
    if (name_codes.size() == errors.size()) return;
    if (full_codes.empty()) {
      for (const std::string& name : solutions.coding().names())
        full_codes.push_back(names.add(name));
    }
    name_codes.insert(name_codes.end(), full_codes.begin(), full_codes.end());
  };
  constexpr Index groups_at_once = 256 * range_length;
  for (Index start = 0; start < solutions.size(); start += groups_at_once) {
    std::vector<GroupRow> rows(std::min(groups_at_once, solutions.size() - start));
    run_ranges(std::ssize(rows), schedule, [&](Index first, Index last) {
      for (Index i = first; i < last; ++i) rows[i].fill(solutions, start + i);
    });
    for (Index i = 0; i < std::ssize(rows); ++i) append(start + i, rows[i]);
  }
}

}  // namespace gramfit
