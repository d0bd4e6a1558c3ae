#include "instruments/instrument_tests.hpp"

#include <algorithm>

namespace gramfit {
namespace {

InstrumentTest f_test(double explained, double df, double left, double df_left) {
  const bool is_defined = df > 0 && df_left > 0;
  const double ratio = std::max(explained, 0.0) / df / (std::max(left, 0.0) / df_left);
  return {is_defined ? ratio : NAN, df, df_left};
}

// D̂ᵀD̂ once the exogenous columns are taken out. Whitening gives a root of it, with no cancellation.
DoubleDoubleSymmetric explained_products(const SecondStage& second, Index count, Index kept) {
  const Design& design = *second.solution.design;
  const Index whitened = design.rank - design.level_count();
  Matrix root(count, whitened);
  DoubleDoubleSymmetric products(count);
  for (Index a = 0; a < count; ++a) {
    design.factorization.whiten(second.products[a], root[a]);
    for (Index b = 0; b <= a; ++b) {
      for (Index i = whitened - kept; i < whitened; ++i) {
        products[b].add(a, exact_product(root[a][i], root[b][i]));
      }
    }
  }
  return products;
}

// cᵀG⁺c, and the rank of G.
std::pair<DoubleDouble, double> explained_by(DoubleDoubleSymmetric gram, ConstDoubleDoubleRow right,
                                             std::span<const double> tolerances) {
  gram.complete();
  const Factorization factorization(gram, tolerances, {}, nullptr, false);
  DoubleDoubleMatrix solution(1, gram.size());
  factorization.add_solution(right, solution[0]);
  double rank = 0;
  for (Index j = 0; j < gram.size(); ++j) rank += factorization.keeps(j) ? 1 : 0;
  return {dot(solution[0], right, gram.size()), rank};
}

// Adds the first stage's residuals V to the least-squares fit. The residuals e of two stages have
// no product with X or D̂, so V explains all that the larger fit does, and D all that the smaller.
InstrumentTest wu_hausman(const FirstStage& first, const SecondStage& second,
                          DoubleDoubleSymmetric of_columns) {
  DoubleDoubleSymmetric of_residuals(first.count);
  for (Index a = 0; a < first.count; ++a) {
    for (Index b = a; b < first.count; ++b) {
      of_residuals[a].set(b, first.residual_products[a][b]);
      of_columns[a].add(b, first.residual_products[a][b]);
    }
  }
  const auto [larger, df] = explained_by(of_residuals, second.error_products, first.tolerances);
  const DoubleDouble smaller =
      explained_by(std::move(of_columns), second.error_products, first.tolerances).first;
  const Solution& solution = second.solution;
  const double left = (second.sse - larger).high;
  return f_test(solution.sse == 0 ? NAN : (larger - smaller).high, df, left,
                std::max(solution.df_resid() - df, 0.0));
}

}  // namespace

InstrumentTests test_instruments(const FirstStage& first, const SecondStage& second) {
  const Solution& solution = second.solution;
  const Design& design = *solution.design;
  const Index start = design.slope_count() - first.count;
  Index kept = 0;
  for (Index j = 0; j < first.count; ++j) kept += design.factorization.keeps(start + j) ? 1 : 0;
  const double surplus = first.reduced_forms[0].parameters - solution.parameters;
  const double df_left = first.reduced_forms[0].df_resid();
  DoubleDoubleSymmetric explained = explained_products(second, first.count, kept);

  InstrumentTests tests;
  for (Index j = 0; j < first.count; ++j) {
    const bool is_kept = design.factorization.keeps(start + j);
    tests.first_stage.push_back(f_test(is_kept ? explained[j].high[j] : NAN,
                                       surplus + static_cast<double>(kept),
                                       first.residual_products[j].high[j], df_left));
    // The inverse's column, over its entry on the diagonal, takes the others out of column j.
    DoubleDoubleMatrix work(2, design.slope_count());
    work[0].set(start + j, {1});
    design.factorization.add_solution(work[0], work[1]);
    const double entry = is_kept ? work[1].high[start + j] : NAN;
    tests.conditional.push_back(
        f_test(entry, surplus + 1, first.residual_squares(work[1].from(start)).high, df_left));
  }
  tests.wu_hausman = wu_hausman(first, second, std::move(explained));
  tests.sargan.df = surplus;
  if (surplus > 0) tests.sargan.statistic = design.observations * second.explained / solution.sse;
  return tests;
}

}  // namespace gramfit
