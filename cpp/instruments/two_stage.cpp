#include "instruments/two_stage.hpp"

#include <cmath>
#include <string>
#include <utility>

#include "instruments/projected_rows.hpp"
#include "run/ranges.hpp"

namespace gramfit {
namespace {

void project(const FirstStage& first, Index start, std::span<const Index> responses,
             DoubleDoubleSymmetric& gram) {
  const Index count = first.count;
  for (Index i = 0; i < first.residual_products.rows(); ++i) {
    const ConstDoubleDoubleRow products = first.residual_products[i];
    const Index position = start + (i < count ? i : count + responses[i - count]);
    for (Index j = 0; j < std::min(i, count); ++j) gram[start + j].add(position, -products[j]);
    gram[position].add(position, -products[count]);
  }
  gram.complete();
}

std::string counted(Index count, const std::string& noun) {
  return std::to_string(count) + " " + noun + (count == 1 ? "" : "s");
}

// A redundant projection is no fault if the column itself is redundant in the same way.
void require_identified(const FirstStage& first, const Solution& solution,
                        std::span<const double> tolerances) {
  const Factorization& factorization = solution.design->factorization;
  const Index start = factorization.size() - first.count;
  Index kept = 0;
  Index lost = 0;
  for (Index j = start; j < factorization.size(); ++j) {
    if (factorization.keeps(j)) {
      ++kept;
      continue;
    }
    DoubleDoubleMatrix weights(1, first.count);
    double threshold = 0;
    for (Index k = 0; k <= j; ++k) {
      const DoubleDouble weight = factorization.eliminator()[j][k];
      threshold += std::abs(weight.high) * tolerances[k];
      if (k >= start) weights[0].set(k - start, weight);
    }
    lost += std::sqrt(first.residual_squares(weights[0]).high) > threshold ? 1 : 0;
  }
  if (lost == 0) return;
  const Index instruments =
      kept + std::lround(first.reduced_forms[0].parameters - solution.parameters);
  const std::string columns = counted(kept + lost, "endogenous column");
  if (instruments < kept + lost) {
    throw DataError("too few instruments: " + std::to_string(instruments) + " for " + columns +
                    ", not counting any that the other instruments, regressors or absorbed effects "
                    "determine. Add instruments, or have fewer endogenous terms.");
  }
  throw DataError(
      "too few instruments: they move the " + columns + " in only " +
      counted(kept, "independent direction") +
      ", so the coefficients are not identified. Add an instrument that moves the rest.");
}

// The solution's SSE is of the projected residuals. This adds what projecting took away, and gives
// the products of the residuals with the first stage's, and with themselves.
std::pair<DoubleDoubleMatrix, DoubleDouble> restore_residuals(const FirstStage& first, Index index,
                                                              Solution& solution) {
  const Index count = first.count;
  const ConstDoubleDoubleRow of_response = first.residual_products[count + index];
  const ConstDoubleDoubleRow slopes =
      std::as_const(solution.slopes)[0].from(solution.design->slope_count() - count);
  DoubleDoubleMatrix products(1, count);
  DoubleDouble squares = of_response[count] + DoubleDouble{solution.sse};
  for (Index j = 0; j < count; ++j) {
    products[0].set(j, of_response[j]);
    for (Index k = 0; k < count; ++k) {
      products[0].add(j, -(first.residual_products[j][k] * slopes[k]));
    }
    squares = squares - (slopes[j] * (of_response[j] + products[0][j]));
  }
  solution.sse = std::sqrt(squares.high) > rounding_noise * solution.term_size ? squares.high : 0;
  solution.ssr = solution.sst - solution.sse;
  return {std::move(products), squares};
}

}  // namespace

std::vector<Solution> TwoStage::solve(const Problem& problem, const Schedule& schedule) const {
  if (!problem.layout->instrumented) throw DataError("the model has no instruments");
  const FirstStage first(*least_squares_, problem, schedule);
  DoubleDoubleMatrix projected;
  std::vector<double> tolerances;
  Problem second = problem;
  second.adjust = [&](const Design& design, DoubleDoubleSymmetric& gram, std::span<double> given) {
    const Index start = design.slope_count() - first.count;
    project(first, start, problem.responses, gram);
    projected = DoubleDoubleMatrix(first.count, design.slope_count());
    for (Index i = 0; i < first.count; ++i) {
      given[start + i] = std::max(given[start + i], first.tolerances[i]);
      for (Index j = 0; j < design.slope_count(); ++j) {
        projected[i].set(j, gram[std::min(j, start + i)][std::max(j, start + i)]);
      }
    }
    tolerances.assign(given.begin(), given.end());
  };
  std::vector<Solution> solutions = least_squares_->solve(second, schedule);
  require_identified(first, solutions.at(0), tolerances);
  for (Index index = 0; index < std::ssize(solutions); ++index) {
    Solution& solution = solutions[index];
    const double explained = solution.sse;
    const auto [products, squares] = restore_residuals(first, index, solution);
    solution.working = std::make_shared<const ProjectedRows>(
        problem.sums.plan(), first, index, solution,
        test_instruments(first, {solution, projected, products[0], squares, explained}));
  }
  return solutions;
}

const InstrumentTests& instrument_tests(const Solution& solution) {
  const auto* rows = dynamic_cast<const ProjectedRows*>(solution.working.get());
  if (rows == nullptr) throw DataError("the model has no instruments");
  return rows->tests;
}

std::vector<double> weakest_first_stages(const Solutions& groups, const Schedule& schedule) {
  std::vector<double> least(groups.size(), NAN);
  run_ranges(groups.size(), schedule, [&](Index first, Index last) {
    for (Index group = first; group < last; ++group) {
      std::optional<Coding> own;
      Solution solution;
      try {
        solution = groups.solve(group, own);
      } catch (const DataError&) {
        continue;
      }
      const InstrumentTests& tests = instrument_tests(solution);
      for (const auto* list : {&tests.first_stage, &tests.conditional}) {
        for (const InstrumentTest& test : *list)
          least[group] = std::fmin(least[group], test.statistic);
      }
    }
  });
  return least;
}

}  // namespace gramfit
