#pragma once

#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "accumulate/sums.hpp"
#include "solve/design.hpp"

namespace gramfit {

class Sandwich;
class WorkingRows;

// One response's fit: y − origin = effects[level] + Σ slopes[j]·(xⱼ − origin[j]). The effect
// of a nested column is its coefficient.
struct Solution {
  Index position() const { return design->slope_count() + response; }

  // By design column, with NaN where redundant.
  std::vector<DoubleDouble> coefficients() const;

  // Takes these coefficients, unless they are its own already. The sums of squares stay.
  void adopt(std::span<const DoubleDouble> wanted);

  // The solution of the working rows, which covariances read.
  const Solution& as_least_squares() const;

  double df_resid() const;
  double df_test() const;  // of tests and intervals
  double mse() const;      // NaN without residual degrees of freedom

  // By design column, under the sandwich if there is one. NaN where there is none to be had.
  std::vector<double> standard_errors(const Schedule& schedule) const;

  std::shared_ptr<const Design> design;
  Index response = 0;
  DoubleDoubleMatrix slopes;  // the first row; 0 where redundant
  std::vector<DoubleDouble> effects;
  std::vector<DoubleDouble> adopted;  // empty unless the coefficients were given
  double sse = 0;
  double ssr = 0;
  double sst = 0;
  double term_size = 0;  // ‖y‖ + Σ |βⱼ|‖xⱼ‖: what cancels in the residuals

  double alpha = 0;              // the penalty, as its estimator counts it
  double parameters = 0;         // the rank, or the effective degrees of freedom
  double nested_parameters = 0;  // the absorbed effects among those that lie within clusters
  bool has_errors = true;
  std::shared_ptr<const Sandwich> sandwich;
  std::shared_ptr<const WorkingRows> working;  // null if they are the rows as they stand
};

// Double precision serves while no more than this many times the result cancels.
inline constexpr double most_cancellation_in_double = 1e4;

// Sees the centred cross-products of the slopes and responses before they are factored, with each
// one's tolerance for redundancy, and may change both. It must leave `gram` complete. No column
// is then nested.
using Adjust = std::function<void(const Design& design, DoubleDoubleSymmetric& gram,
                                  std::span<double> tolerances)>;

// Least squares for each response, from one group's sums or, for `none`, from all.
// `penalty` is empty, or adds to the diagonal of XᵀWX. See `Factorization` for `may_round`.
std::vector<Solution> solve(const Sums& sums, Index group,
                            const std::shared_ptr<const Layout>& layout,
                            std::span<const double> penalty, const Schedule& schedule,
                            bool may_round = true, const Adjust& adjust = {});

// For an estimator that finds its coefficients without factoring the design.
Solution solution_at(const Sums& sums, Index group, const std::shared_ptr<const Layout>& layout,
                     Index response, std::span<const DoubleDouble> coefficients);

// R with RᵀR the cross-products of [X Y] without the intercept, about their `means`.
struct Root {
  Matrix upper;
  std::vector<double> means;
  std::vector<double> mean_remainders;  // what rounding took from them
};
Root root(const Sums& sums, const Layout& layout, const Schedule& schedule);

// The intercept's part in a level's coefficient.
DoubleDouble origin_effect(const Solution& solution);

}  // namespace gramfit
