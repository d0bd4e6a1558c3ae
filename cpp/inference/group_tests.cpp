#include "inference/group_tests.hpp"

#include <algorithm>
#include <optional>

#include "run/ranges.hpp"

namespace gramfit {
namespace {

std::vector<Equation> equations_of(const GroupHypotheses& hypotheses, Index group) {
  const Index count = hypotheses.equation_count;
  const Index width = hypotheses.coefficient_count;
  const auto columns = std::span(hypotheses.columns).subspan(group * width, width);
  if (std::ranges::count(columns, none) > 0) return {};
  const bool is_shared = std::ssize(hypotheses.contrasts) == count * width;
  const double* contrast = &hypotheses.contrasts[is_shared ? 0 : group * count * width];
  std::vector<Equation> equations(count);
  for (Index i = 0; i < count; ++i, contrast += width) {
    for (Index j = 0; j < width; ++j) {
      if (contrast[j] != 0) equations[i].contrast.push_back({columns[j], {contrast[j]}});
    }
    equations[i].target = hypotheses.targets[(group * count) + i];
  }
  return equations;
}

}  // namespace

GroupTests test_groups(const Solutions& solutions, const GroupHypotheses& hypotheses,
                       const Schedule& schedule) {
  const Index groups = std::ssize(hypotheses.groups);
  const Index count = hypotheses.equation_count;
  GroupTests tests{std::vector<ContrastEstimate>(groups * count), std::vector<double>(groups, NAN),
                   std::vector<Index>(groups)};
  const Schedule within_group = groups == 1 ? schedule : Schedule{};
  run_ranges(groups, schedule, [&](Index first, Index last) {
    for (Index group = first; group < last; ++group) {
      const std::vector<Equation> equations = equations_of(hypotheses, group);
      if (equations.empty()) continue;
      // Keeping every group's solution would take more memory than their sums.
      std::optional<Coding> own;
      const Solution solution = solutions.has_groups()
                                    ? solutions.solve(hypotheses.groups[group], own)
                                    : *solutions.find(0);
      const Contrasts contrasts(solution);
      run_ranges(count, within_group, [&](Index start, Index end) {
        for (Index i = start; i < end; ++i) {
          tests.estimates[(group * count) + i] = contrasts.estimate(equations[i]);
        }
      });
      if (count == 1) continue;
      const auto [f, df] = contrasts.test(equations, within_group);
      tests.f[group] = f;
      tests.df[group] = df;
    }
  });
  return tests;
}

}  // namespace gramfit
