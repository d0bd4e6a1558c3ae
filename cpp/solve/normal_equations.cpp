#include "solve/normal_equations.hpp"

namespace gramfit {

NormalEquations::NormalEquations(const DoubleDoubleSymmetric& gram, Index count)
    : gram_(gram), count_(count) {
  if (gram.height() == gram.size()) return;
  DoubleDoubleSymmetric& block = block_.emplace(count);
  for (Index a = 0; a < count; ++a) {
    for (Index b = a; b < count; ++b) block[a].set(b, gram[a][b]);
  }
  block.complete();
}

DoubleDoubleMatrix NormalEquations::start(Index position) const {
  DoubleDoubleMatrix work(3, slopes().size());
  for (Index j = 0; j < count_; ++j) work[1].set(j, gram_[j][position]);
  return work;
}

DoubleDouble NormalEquations::squares(DoubleDoubleMatrix& work, Index position) const {
  for (Index j = 0; j < count_; ++j) work[2].set(j, work[1][j]);
  slopes().add_product(work[2], -1, work[0], count_);
  return gram_[position][position] - dot(work[0], work[1], count_) - dot(work[0], work[2], count_);
}

DoubleDouble NormalEquations::solve(const Factorization& factorization, DoubleDoubleMatrix& work,
                                    Index position) const {
  factorization.add_solution(work[1], work[0]);
  const DoubleDouble first = squares(work, position);
  if (!factorization.rounded()) return first;
  factorization.add_solution(work[2], work[0]);
  return squares(work, position);
}

}  // namespace gramfit
