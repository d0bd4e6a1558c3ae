#pragma once

#include <optional>

#include "solve/factorization.hpp"

namespace gramfit {

// G b = c for each response, where the slopes' cross-products G are the first `count` rows and
// columns of `gram`, and c is the response's column. The cost of one does not grow with their
// count. A response's work has three rows: b, c and c − G b.
class NormalEquations {
 public:
  NormalEquations(const DoubleDoubleSymmetric& gram, Index count);

  // The work for the response at this position, with b = 0.
  DoubleDoubleMatrix start(Index position) const;

  // The sum of squared residuals at the work's b.
  DoubleDouble squares(DoubleDoubleMatrix& work, Index position) const;

  // Sets b from G's factorization, and gives that sum.
  DoubleDouble solve(const Factorization& factorization, DoubleDoubleMatrix& work,
                     Index position) const;

 private:
  const DoubleDoubleSymmetric& slopes() const { return block_ ? *block_ : gram_; }

  const DoubleDoubleSymmetric& gram_;
  Index count_;
  std::optional<DoubleDoubleSymmetric> block_;  // G by itself, if the responses are many
};

}  // namespace gramfit
