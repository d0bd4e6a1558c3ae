#include "solve/robust_tests.hpp"

#include <algorithm>
#include <cmath>
#include <optional>

#include "solve/level_wald.hpp"
#include "solve/sandwich.hpp"
#include "solve/wald.hpp"

namespace gramfit {
namespace {

// A step's statistic is a difference, and keeps its digits while it is this share of the whole.
constexpr double least_share_of_step = 1e-6;

// The steps up to which the equations may be as few as the scores. Later ones have no statistic.
Index count_testable(const Solution& solution, std::span<const std::vector<Index>> steps) {
  Index independent = solution.design->rank - solution.design->layout->width;
  const auto is_past_scores = [&](const std::vector<Index>& step) {
    return (independent += std::ssize(step)) > std::ssize(solution.sandwich->scores().rows);
  };
  Index count = 0;
  while (count < std::ssize(steps) && !is_past_scores(steps[count])) ++count;
  return count;
}

// Leaving redundant columns out of a test changes nothing, unless one that is not tested could
// stand in for those that are. A column of zeros cannot.
bool tests_every_dependence(const Design& design, std::span<const Index> columns) {
  std::vector<bool> is_tested(design.layout->width);
  for (const Index column : columns) is_tested[column] = true;
  for (Index j = 0; j < design.slope_count(); ++j) {
    if (design.factorization.keeps(j) || design.factorization.doubt(j) == 0) continue;
    if (!is_tested[design.arrangement->slope_columns[j]]) return false;
  }
  return true;
}

// Of the columns up to each step, as a test of its own. Nothing if any needs the general method.
std::optional<std::vector<double>> by_level(const Solution& solution,
                                            std::span<const std::vector<Index>> steps,
                                            const Schedule& schedule) {
  const Design& design = *solution.design;
  const auto is_of_level = [&](Index column) { return design.arrangement->places[column] < 0; };
  std::vector<double> statistics;
  std::vector<Index> columns;
  std::size_t narrow = 0;  // the first steps, which have no levels
  double earlier = 0;
  for (const std::vector<Index>& step : steps) {
    columns.insert(columns.end(), step.begin(), step.end());
    if (statistics.empty() && std::ranges::none_of(step, is_of_level)) {
      ++narrow;
      continue;
    }
    if (!tests_every_dependence(design, columns)) return std::nullopt;
    const std::optional<double> whole =
        step.empty() ? earlier : wald_by_level(solution, columns, schedule);
    if (!whole) return std::nullopt;
    if (statistics.empty()) {
      for (const WaldTest& test : column_tests(solution, steps.first(narrow), true, schedule))
        earlier += statistics.emplace_back(test.robust);
    }
    if (!step.empty() && *whole - earlier < least_share_of_step * *whole) return std::nullopt;
    statistics.push_back(*whole - std::exchange(earlier, *whole));
  }
  return statistics.empty() ? std::nullopt : std::optional(statistics);
}

}  // namespace

std::vector<double> robust_statistics(const Solution& solution,
                                      std::span<const std::vector<Index>> steps,
                                      const Schedule& schedule) {
  const bool is_robust = solution.sandwich && solution.has_errors;
  const std::span testable = steps.first(is_robust ? count_testable(solution, steps) : 0);
  std::vector<double> statistics;
  if (auto found = by_level(solution, testable, schedule)) {
    statistics = std::move(*found);
  } else {
    for (const WaldTest& test : column_tests(solution, testable, true, schedule))
      statistics.push_back(test.robust);
  }
  statistics.resize(steps.size(), NAN);
  return statistics;
}

}  // namespace gramfit
