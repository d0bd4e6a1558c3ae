// Ridge with a factor of many levels, in time that is linear in their count.
//
// A level of weight n whose contrast has the penalty a keeps the share s = n / (n + a) of its own
// effect, and takes the rest from the baseline, for which s = 0. With the effects eliminated, the
// slopes fit the cross-products within the levels plus those of the levels' means, each of weight
// n (1 − s). Only a system as large as the slopes is factored.
#pragma once

#include <span>
#include <vector>

#include "ridge/level_sums.hpp"

namespace gramfit {

class ShrunkenLevels {
 public:
  // `penalty` is by design column, and 0 for the intercept. The arguments must outlive this.
  ShrunkenLevels(const LevelSums& sums, std::span<const double> penalty);

  // Turns the cross-products within the levels into the system that the slopes solve.
  void add_to(DoubleDoubleSymmetric& gram, const Schedule& schedule) const;

  // The trace of the hat matrix, given that system's factorization.
  double effective_df(const Factorization& factorization) const;

  std::vector<DoubleDouble> effects(ConstDoubleDoubleRow slopes, Index position) const;

  // Shrinks each level's means as its effect is, and makes its weight that effect's precision.
  void shrink(Design& design) const;

 private:
  const LevelSums& sums_;
  std::span<const double> penalty_;
  std::vector<DoubleDouble> shares_;
  std::vector<DoubleDouble> weights_;  // of the levels' means
  DoubleDouble total_;                 // of those
  DoubleDoubleMatrix centre_;          // the mean of the means
  DoubleDoubleMatrix gaps_;            // of each level's means from that
};

// Whether the layout has an intercept, and a factor with many more levels than there are slopes, or
// with too many to be factored. Otherwise factoring all the columns, in double, is quicker.
bool has_mostly_levels(const Layout& layout);

// What `solve` gives for this penalty, with the trace of the hat matrix as `parameters`. The design
// gives the leverages of rows, but not the variances of the levels' coefficients.
std::vector<Solution> solve_shrunken_levels(const Sums& sums, Index group,
                                            const std::shared_ptr<const Layout>& layout,
                                            std::span<const double> penalty,
                                            const Schedule& schedule);

}  // namespace gramfit
