#include "solve/meat.hpp"

#include <cmath>

#include "solve/cross_products.hpp"

namespace gramfit {
namespace {

// E G Eᵀ in double-double, since E is as ill-conditioned as the design.
void whiten_both_sides(const Factorization& factorization, const DoubleDoubleSymmetric& gram,
                       Matrix& out, Index corner) {
  const Index size = factorization.size();
  DoubleDoubleMatrix scratch(2, gram.size());
  for (Index i = 0, row = corner; i < size; ++i) {
    if (!factorization.keeps(i)) continue;
    scratch.set_zero();
    add_scaled(scratch[1], {factorization.scale(i)}, factorization.eliminator()[i], 0, i + 1);
    gram.add_product(scratch[0], 1, scratch[1], i + 1);
    factorization.whiten(scratch[0], out[row++] + corner);
  }
}

}  // namespace

double residual_unit(const Solution& solution) {
  const double unit = std::sqrt(solution.sse) * std::sqrt(solution.design->mean_weight);
  return unit == 0 ? 0 : std::ldexp(1.0, std::ilogb(unit));
}

Matrix meat(const Solution& solution, const Sums& reweighted) {
  const Design& design = *solution.design;
  refuse_huge_matrix(design.rank, design.rank);
  Sums aligned(reweighted.shared_plan());
  if (aligned.levels.size() != design.labels.size()) throw DataError("the sums are not this fit's");
  aligned.levels = design.labels;
  aligned.merge(reweighted);
  design.layout->check(aligned.plan(), aligned.levels);
  if (design.arrangement->dense_columns.back() >= aligned.plan().width()) {
    throw DataError("the sums are not this fit's");
  }
  std::optional<Moments> merged;
  CrossProducts products(aligned.total(none, merged), *design.arrangement, design.origin);
  products.centre(design.means, false);

  Matrix result(design.rank, design.rank);
  const Index levels = design.level_count();
  whiten_both_sides(design.factorization, products.gram, result, levels);
  for (Index level = 0; level < levels; ++level) {
    const double weight = design.level_weights[level].high;
    double* row = result[level];
    row[level] = products.level_weights[level].high / weight;
    design.factorization.whiten(products.level_sums[level], row + levels);
    for (Index j = levels; j < design.rank; ++j) result[j][level] = row[j] /= std::sqrt(weight);
  }
  const double unit = residual_unit(solution);
  for (double& value : result.values) value = value * unit * unit;
  return result;
}

}  // namespace gramfit
