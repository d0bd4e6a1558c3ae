#pragma once

#include "absorb/approximate_cholesky.hpp"
#include "absorb/reduced_system.hpp"

namespace gramfit {

// Stands in for S⁻¹. It starts as the inverse of the diagonal, which suits levels that mix well,
// and can be strengthened twice:
//
// 1. Each factor's own block of S is the Laplacian of a graph, and gets an approximate Cholesky
//    factor. That suits firms which few workers connect.
// 2. So do the equations of each two factors other than the largest, with one's signs reversed.
class Preconditioner {
 public:
  explicit Preconditioner(const ReducedSystem& system);

  const std::vector<double>& diagonal() const { return diagonal_; }

  // rᵀ diag(S)⁻¹ r, which measures a residual the same at every strength.
  Short squared_norm(const Buffer& residual) const;

  Index strength() const { return strength_; }
  void strengthen();

  void apply(const Buffer& residual, Buffer& result) const;

 private:
  // The vertices are some consecutive levels, and then perhaps some more with reversed signs.
  struct Block {
    Index first;
    Index count;
    Index reversed_first;
    Index reversed_count;
    ApproximateCholesky factor;
  };

  void add_own_block(const PairTable& table);
  void add_joint_block(const PairTable& table);

  const ReducedSystem& system_;
  std::vector<double> diagonal_;
  std::vector<double> inverse_diagonal_;
  std::vector<double> scales_;  // the same, but 0 for a factor that has its own block
  std::vector<Block> blocks_;
  Index strength_ = 0;
};

}  // namespace gramfit
