#include "instruments/first_stage.hpp"

#include <cmath>
#include <optional>

namespace gramfit {
namespace {

// Zeros are redundant, so what is factored is the instruments alone.
void leave_out(DoubleDoubleSymmetric& gram, Index first, Index last) {
  for (Index column = first; column < last; ++column) {
    for (Index j = 0; j < gram.size(); ++j) gram.set(column, j, {});
  }
  gram.complete();
}

// Takes the first `width` columns out of the later ones. Where they are nearly dependent, the
// residuals' products then have errors that cancel in the second stage, as those from slopes do
// not.
DoubleDoubleSymmetric eliminate(DoubleDoubleSymmetric gram, const Factorization& factorization,
                                Index width, const Schedule& schedule) {
  for (Index i = 0; i < width; ++i) {
    if (i % 256 == 255 && schedule.poll) schedule.poll();
    if (!factorization.keeps(i)) continue;
    const DoubleDouble inverse = DoubleDouble{1} / gram[i][i];
    for (Index j = i + 1; j < gram.size(); ++j) {
      if (gram[i].high[j] != 0) gram.add_to_row(j, -(gram[i][j] * inverse), gram[i]);
    }
  }
  return gram;
}

}  // namespace

FirstStage::FirstStage(const Estimator& least_squares, const Problem& problem,
                       const Schedule& schedule)
    : count(problem.layout->endogenous) {
  DoubleDoubleSymmetric gram(0);
  std::vector<double> of_columns;
  const auto set_aside = [&](const Design& design, DoubleDoubleSymmetric& products,
                             std::span<double> their_tolerances) {
    gram = products;
    of_columns.assign(their_tolerances.begin(), their_tolerances.end());
    leave_out(products, design.slope_count() - count, design.slope_count());
  };
  reduced_forms = least_squares.solve(
      {problem.sums, problem.group, problem.layout->instrumented, problem.responses, {}, set_aside},
      schedule);

  const Index width = position(0);
  const Index total = count + std::ssize(reduced_forms);
  const auto place = [&](Index i) {
    return i < count ? position(i) : reduced_forms[i - count].position();
  };
  const Factorization& factorization = reduced_forms[0].design->factorization;
  std::optional<DoubleDoubleSymmetric> eliminated;
  if (!factorization.rounded()) eliminated = eliminate(gram, factorization, width, schedule);
  slopes = DoubleDoubleMatrix(total, gram.size());
  residual_products = DoubleDoubleMatrix(total, count + 1);
  DoubleDoubleMatrix right(count + 1, gram.size());  // Zᵀ times each of D, and the one in hand
  DoubleDoubleMatrix gap(1, gram.size());            // what the slopes leave of that
  for (Index i = 0; i < total; ++i) {
    const DoubleDoubleRow own = right[std::min(i, count)];
    for (Index j = 0; j < width; ++j) own.set(j, gram[j][place(i)]);
    const auto find_gap = [&] {
      gap.set_zero();
      add_scaled(gap[0], {1}, own, 0, width);
      gram.add_product(gap[0], -1, slopes[i], width);
    };
    factorization.add_solution(own, slopes[i]);
    if (factorization.rounded()) {
      find_gap();
      factorization.add_solution(gap[0], slopes[i]);
      find_gap();
    }
    const auto product = [&](Index other, ConstDoubleDoubleRow its) {
      if (eliminated) return (*eliminated)[place(other)][place(i)];
      // With the gap's share, the error is the square of the slopes'.
      return gram[place(other)][place(i)] - dot(slopes[i], its, width) -
             dot(slopes[other], gap[0], width);
    };
    residual_products[i].set(count, product(i, own));
    for (Index j = 0; j < std::min(i + 1, count); ++j) {
      residual_products[i].set(j, product(j, right[j]));
      if (i < count) residual_products[j].set(i, residual_products[i][j]);
    }
  }

  for (Index i = 0; i < count; ++i) {
    double& tolerance = tolerances.emplace_back(of_columns[position(i)]);
    for (Index j = 0; j < width; ++j) tolerance += std::abs(slopes[i].high[j]) * of_columns[j];
    if (std::sqrt(residual_products[i].high[i]) > tolerance) continue;
    // The instruments determine this column, and its residuals are only rounding.
    for (Index j = 0; j < total; ++j) residual_products[j].set(i, {});
    for (Index j = 0; j <= count; ++j) residual_products[i].set(j, {});
  }
  for (Index i = count; i < total; ++i) {
    if (reduced_forms[i - count].sse != 0) continue;
    for (Index j = 0; j <= count; ++j) residual_products[i].set(j, {});
  }
}

DoubleDouble FirstStage::residual_squares(ConstDoubleDoubleRow weights) const {
  DoubleDouble sum;
  for (Index i = 0; i < count; ++i) {
    for (Index j = 0; j < count; ++j) {
      sum = sum + (weights[i] * residual_products[i][j] * weights[j]);
    }
  }
  return sum;
}

}  // namespace gramfit
