#include "inference/contrast.hpp"

#include <algorithm>

#include "inference/dependence.hpp"
#include "solve/sandwich.hpp"
#include "solve/wald.hpp"

namespace gramfit {
namespace {

constexpr double difference_noise = 1e-8;

// Of the only row, whose squares may lie outside the range of a double.
double length_of(const WhitenedRows& rows) {
  double length = 0;
  for (const double value : rows.dense.values) length = std::hypot(length, value);
  for (const Entry& entry : rows.levels[0]) length = std::hypot(length, entry.value.high);
  return length;
}

DoubleDouble intercept_in(const Equation& equation) {
  const auto found = std::ranges::find(equation.contrast, 0, &Entry::column);
  return found == equation.contrast.end() ? DoubleDouble{} : found->value;
}

// Where columns lie far from 0, any equations that share the intercept are nearly parallel.
void keep_intercept_in_last(std::vector<Equation>& equations) {
  std::ranges::stable_sort(equations, {},
                           [](const Equation& each) { return std::abs(intercept_in(each).high); });
  const Equation& last = equations.back();
  for (Equation& equation : std::span(equations).first(equations.size() - 1)) {
    if (intercept_in(equation).high == 0) continue;
    const DoubleDouble factor = -(intercept_in(equation) / intercept_in(last));
    for (const auto& [column, value] : last.contrast) {
      equation.contrast.push_back({column, factor * value});
    }
    std::erase_if(equation.contrast, [](const Entry& entry) { return entry.column == 0; });
    combine_entries(equation.contrast);
    equation.target += factor.high * last.target;
  }
}

}  // namespace

void combine_entries(SparseRow& row) {
  std::ranges::stable_sort(row, {}, &Entry::column);
  SparseRow combined;
  for (const Entry& entry : row) {
    if (!combined.empty() && combined.back().column == entry.column) {
      combined.back().value = combined.back().value + entry.value;
    } else {
      combined.push_back(entry);
    }
  }
  std::erase_if(combined, [](const Entry& entry) { return entry.value.high == 0; });
  row = std::move(combined);
}

bool Contrasts::is_estimable(const Equation& equation) const {
  const Design& design = *solution_.design;
  if (!design.is_factored() || design.rank == design.layout->width) return true;
  if (Hypothesis(solution_, {&equation, 1}, {}).size() == 1) return true;
  // Slopes of bases are differences, which keep a dependence less exactly than the rows did.
  if (design.layout->intercept && intercept_in(equation).high != 0) return false;
  const std::vector<double> dependences = combined_dependences(solution_).coefficients;
  double breach = 0;
  double size = 0;
  for (const Entry& entry : equation.contrast) {
    const double part = dependences[entry.column] * entry.value.high;
    breach += part;
    size += std::abs(part);
  }
  return std::abs(breach) <= difference_noise * size;
}

ContrastEstimate Contrasts::estimate(const Equation& equation) const {
  const double difference = value(equation);
  if (!solution_.has_errors || solution_.df_resid() == 0 || solution_.df_test() == 0)
    return {difference};
  if (equation.contrast.empty()) return {difference, 0};
  const WhitenedRows rows = solution_.design->whiten({&equation.contrast, 1}, {});
  const double variance =
      solution_.sandwich ? solution_.sandwich->variances(rows, {})[0] : solution_.mse();
  return {difference, length_of(rows) * std::sqrt(variance)};
}

Contrasts::JointTest Contrasts::test(std::vector<Equation> equations,
                                     const Schedule& schedule) const {
  const auto count = static_cast<double>(equations.size());
  if (solution_.design->layout->intercept) keep_intercept_in_last(equations);
  std::vector<Equation> all;
  for (Index column = 0; column < std::ssize(coefficients_); ++column) {
    if (std::isnan(coefficients_[column].high)) all.push_back({{{column, {1}}}});
  }
  all.insert(all.end(), equations.begin(), equations.end());
  const bool is_robust = solution_.sandwich != nullptr;
  const WaldTest found = wald_tests(solution_, all, 1, is_robust, schedule)[0];
  const double classical = solution_.mse() > 0 ? found.ss / solution_.mse() : NAN;
  return {(is_robust ? found.robust : classical) / count, found.df};
}

}  // namespace gramfit
