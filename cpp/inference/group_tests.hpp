// One hypothesis, tested in the model of each group.
#pragma once

#include <span>
#include <vector>

#include "estimate/solutions.hpp"
#include "inference/contrast.hpp"

namespace gramfit {

// Lβ = c, where β are the few coefficients that the hypothesis names.
struct GroupHypotheses {
  Index equation_count;
  Index coefficient_count;
  std::vector<Index> groups;
  // By group, each coefficient's design column. A group with a `none` among them is not tested.
  std::vector<Index> columns;
  std::span<const double> contrasts;  // L by rows: one for all the groups, or one for each
  std::vector<double> targets;        // c by group
};

struct GroupTests {
  std::vector<ContrastEstimate> estimates;  // of Lβ − c, by group and then by equation
  std::vector<double> f;                    // by group; NaN for one equation
  std::vector<Index> df;                    // the independent equations behind `f`
};

GroupTests test_groups(const Solutions& solutions, const GroupHypotheses& hypotheses,
                       const Schedule& schedule);

}  // namespace gramfit
