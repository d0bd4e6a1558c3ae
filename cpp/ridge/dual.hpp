// Ridge at one penalty for more columns than rows, by a system as large as the rows.
//
// With Z the centred columns and G the inverse of each column's share of the penalty, the slopes
// are G Zᵀ a, where (Z G Zᵀ + alpha W⁻¹) a + b = y. A free intercept b adds the condition Σ a = 0.
// Centring changes only b, so columns that are mostly zeros are left as they are.
// Sparse rows may get by with conjugate gradients in place of a factorization.
// The answer is refined against the rows themselves, in double-double.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "ridge/dual_iteration.hpp"
#include "wide/stored_solution.hpp"

namespace gramfit {

class DualRidge {
 public:
  // The arguments must outlive it.
  DualRidge(const StoredRows& stored, const Layout& layout, const PenaltyOptions& options,
            const Schedule& schedule);

  // Prepares for a penalty. False if the system is so ill conditioned that digits would be lost.
  bool factor(double alpha);

  // A fit for each response without a factorization. Nothing unless the rows are sparse, and so
  // well conditioned that this takes less time.
  std::optional<std::vector<StoredFit>> iterate(double alpha, std::span<const Index> responses);

  // These two need a factorization.
  double effective_df() const { return effective_df_; }
  StoredFit solve(Index response) const;

  std::vector<double> origin;  // of each slope and response

 private:
  struct SparseColumn {
    Index position;
    std::span<const SparseColumns::Entry> entries;
  };

  struct Progress {
    StoredFit fit;
    DoubleDoubleMatrix rest;    // what the system leaves of y
    DoubleDoubleMatrix errors;  // y less the fit, which is alpha W⁻¹ a
  };

  Index rows() const { return stored_.kept.size(); }
  Index slope_count() const { return layout_.plain.slope_count(); }
  void read_column(Index position, DoubleDoubleRow out, Buffer& scratch) const;
  void read_scaled_column(Index position, double* out, Buffer& scratch) const;
  DoubleDoubleSymmetric fast_products() const;
  DoubleDoubleSymmetric exact_products() const;
  void add_sparse_products(DoubleDoubleSymmetric& products) const;
  void set_penalties(double alpha);
  DualIteration iteration() const;
  bool factor(DoubleDoubleSymmetric system, double most_growth);
  Progress start(Index response) const;
  void add_step(ConstDoubleDoubleRow step, Progress& progress, bool is_last) const;
  void add_constant(DoubleDouble constant, Progress& progress) const;
  StoredFit finish(Progress progress) const;

  const StoredRows& stored_;
  const Layout& layout_;
  const Schedule& schedule_;
  bool has_free_intercept_;
  std::vector<Index> dense_;          // the positions of the slopes whose columns are read whole
  std::vector<SparseColumn> sparse_;  // the others, unless they are all zeros
  Index entry_count_ = 0;
  std::vector<double> gains_;                      // the diagonal of G
  std::optional<DoubleDoubleSymmetric> products_;  // Z G Zᵀ
  bool are_products_exact_ = false;

  std::vector<DoubleDouble> penalties_;  // alpha / w
  Factorization factorization_;
  DoubleDoubleMatrix ones_;  // a row of ones, and the system's solution for it
  double effective_df_ = 0;
};

}  // namespace gramfit
