// The cross-products of the levels. Different levels share no row, so the matrix has a small block
// for each level and the columns that are nested in it. Each is factored as E G Eᵀ = D, as in
// `Factorization`. Without nested columns, E is the identity.
#pragma once

#include <span>
#include <vector>

#include "kernels/double_double_matrix.hpp"
#include "solve/layout.hpp"
#include "solve/sparse_row.hpp"

namespace gramfit {

class LevelBlocks {
 public:
  LevelBlocks() = default;

  // A level's row of `products` has its block's columns, as far as itself. `weights` gets D, with 0
  // for a nested column that the earlier ones in its block determine.
  LevelBlocks(const Arrangement& arrangement, const DoubleDoubleMatrix& products,
              std::span<const double> tolerances, std::span<DoubleDouble> weights);

  // Multiply a matrix with a row for each level by E, and by Eᵀ. Substituting with L = E⁻¹ keeps
  // the digits that products with E would lose where the nested columns nearly cancel.
  void substitute_forward(DoubleDoubleMatrix& rows, Index columns) const;
  void substitute_back(DoubleDoubleMatrix& rows, Index columns) const;

  // Multiply a row's shares of the levels by E, and by E⁻¹.
  void orthogonalize(SparseRow& shares) const;
  void restore(SparseRow& shares) const;

  // `orthogonalize` for one block's shares, the lowest level first, as calls of `visit(level,
  // share)`.
  template <typename Visit>
  void for_each_orthogonal(std::span<const Entry> shares, Visit&& visit) const {
    const auto& [first, first_share] = shares[0];
    if (first_share.high != 0) visit(first, first_share);
    if (starts_.empty()) return;
    const Index start = starts_[first];
    for (Index level = first + 1; is_in_block(level, start); ++level) {
      DoubleDouble sum;
      for (const auto& [column, share] : shares) {
        if (column <= level) sum = sum + (eliminator_[level][column - start] * share);
      }
      if (sum.high != 0) visit(level, sum);
    }
  }

 private:
  // Replaces each block's entries by those that `append(entries)` adds.
  template <typename Append>
  void replace_blocks(SparseRow& shares, Append&& append) const;
  bool is_in_block(Index level, Index start) const {
    return level < std::ssize(starts_) && starts_[level] == start;
  }

  std::vector<Index> starts_;       // as in `Arrangement`
  DoubleDoubleMatrix multipliers_;  // I − L, laid out as `products`
  DoubleDoubleMatrix eliminator_;   // E, likewise
};

}  // namespace gramfit
