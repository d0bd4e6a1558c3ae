#include "solve/wald.hpp"

#include <algorithm>
#include <cmath>

#include "algebra/rows.hpp"
#include "solve/sandwich.hpp"

namespace gramfit {
namespace {

// Factors L (XᵀWX)⁻¹ Lᵀ. Most of a level's coordinate is zeros, which cost nothing.
Factorization factor(const Hypothesis& hypothesis, const Schedule& schedule) {
  const Index size = hypothesis.size();
  DoubleDoubleSymmetric gram(size);
  DoubleDoubleMatrix scratch(1, size);
  const DoubleDoubleRow values = scratch[0];
  for (Index coordinate = 0; coordinate < hypothesis.rank(); ++coordinate) {
    if (coordinate % 64 == 63 && schedule.poll) schedule.poll();
    hypothesis.write_coordinate(coordinate, values);
    Index end = size;
    while (end > 0 && values.high[end - 1] == 0) --end;
    for (Index i = 0; i < end; ++i) {
      if (values.high[i] != 0) add_scaled(gram[i], values[i], values, i, end);
    }
  }
  std::vector<double> tolerances(size);
  for (Index i = 0; i < size; ++i) tolerances[i] = rounding_noise * std::sqrt(gram[i].high[i]);
  return {gram, tolerances, schedule};
}

Matrix basis_of(const Hypothesis& hypothesis, const Factorization& factors, Index df,
                const Schedule& schedule) {
  Matrix transposed(hypothesis.rank(), df);
  factors.whiten_rows([&](Index j, DoubleDoubleRow out) { hypothesis.write_coordinate(j, out); },
                      transposed, 0, schedule);
  Matrix basis(df, transposed.rows);
  for (Index j = 0; j < transposed.rows; ++j) {
    for (Index i = 0; i < df; ++i) basis[i][j] = transposed[j][i];
  }
  return basis;
}

// A hypothesis as independent equations of unit classical variance, each adjusted for the earlier.
struct Orthonormal {
  std::vector<Index> steps;
  std::vector<double> effects;  // Lβ − c
  Matrix basis;                 // L, whitened, if it was asked for
};

Orthonormal orthonormalize(const Hypothesis& hypothesis, bool with_basis,
                           const Schedule& schedule) {
  Orthonormal result;
  if (hypothesis.size() == 0) return result;
  const Factorization factors = factor(hypothesis, schedule);
  for (Index i = 0; i < hypothesis.size(); ++i) {
    if (factors.keeps(i)) result.steps.push_back(hypothesis.step(i));
  }
  DoubleDoubleMatrix differences(1, hypothesis.size());
  hypothesis.write_differences(differences[0]);
  result.effects.resize(result.steps.size());
  factors.whiten(differences[0], result.effects.data());
  if (with_basis) result.basis = basis_of(hypothesis, factors, std::ssize(result.steps), schedule);
  return result;
}

}  // namespace

std::vector<double> standardize(Matrix root, const std::vector<double>& effects, double noise) {
  std::vector<double> result(effects.size(), NAN);
  Index size = 0;
  double largest = 0;
  for (; size < std::min(root.rows, root.columns) && !std::isnan(root[size][0]); ++size) {
    for (Index j = 0; j < root.columns; ++j) largest = std::max(largest, std::abs(root[size][j]));
  }
  if (largest <= noise) return result;
  root.rows = size;
  root.values.resize(size * root.columns);
  for (double& value : root.values) value /= largest;
  factor_householder(root);
  const auto is_clear = [&](double length) { return length * largest > noise; };
  Index count = 0;
  while (count < size && is_clear(std::abs(root[count][count]))) ++count;
  if (count == 0) return result;
  Matrix upper(count, count);
  for (Index j = 0; j < count; ++j) {
    for (Index i = 0; i <= j; ++i) upper[i][j] = root[j][i];
  }
  const Matrix inverse = transposed_inverse(upper, 0, count);
  for (Index i = 0; i < count && is_clear(1 / std::sqrt(dot(inverse[i], inverse[i], i + 1))); ++i) {
    result[i] = dot(inverse[i], effects.data(), i + 1) / largest;
  }
  return result;
}

std::vector<WaldTest> wald_tests(const Solution& solution, std::span<const Equation> equations,
                                 Index step_count, bool is_robust, const Schedule& schedule) {
  is_robust = is_robust && solution.sandwich && solution.has_errors;
  const auto [steps, effects, basis] =
      orthonormalize({solution, equations, schedule}, is_robust, schedule);
  std::vector<double> ratios = effects;
  if (is_robust && !effects.empty()) {
    const Sandwich& sandwich = *solution.sandwich;
    ratios = standardize(sandwich.root(basis, schedule), effects, sandwich.noise(schedule));
  }
  std::vector<WaldTest> tests(step_count);
  for (std::size_t i = 0; i < effects.size(); ++i) {
    WaldTest& test = tests[steps[i]];
    ++test.df;
    test.ss += effects[i] * effects[i];
    test.robust += is_robust ? ratios[i] * ratios[i] : NAN;
  }
  // In an exact fit, any rise in SSE that is more than rounding makes F infinite.
  for (WaldTest& test : tests) {
    if (solution.sse == 0 && std::sqrt(test.ss) <= rounding_noise * solution.term_size) test.ss = 0;
  }
  return tests;
}

std::vector<WaldTest> column_tests(const Solution& solution,
                                   std::span<const std::vector<Index>> steps, bool is_robust,
                                   const Schedule& schedule) {
  std::vector<Equation> equations;
  for (Index step = 0; step < std::ssize(steps); ++step) {
    for (const Index column : steps[step]) equations.push_back({{{column, {1}}}, 0, step});
  }
  return wald_tests(solution, equations, std::ssize(steps), is_robust, schedule);
}

}  // namespace gramfit
