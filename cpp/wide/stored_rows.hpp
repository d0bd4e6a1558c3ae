// A copy of the rows, which takes the place of their sums where there are more columns than rows.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "accumulate/pass.hpp"
#include "wide/sparse_columns.hpp"

namespace gramfit {

// Some of the stored rows, all of positive weight.
struct Selection {
  void add(Index row, double row_weight, Index fold);
  Index size() const { return std::ssize(rows); }

  std::vector<Index> rows;  // ascending
  std::vector<Index> folds;
  Buffer weights;
  double weight = 0;
};

struct ColumnSummary {
  ColumnSummary() = default;
  ColumnSummary(const double* values, const Selection& selection, Buffer& scratch);
  ColumnSummary(std::span<const SparseColumns::Entry> entries, const Selection& selection);

  // Σ w (x − centre)², where the centre is the mean or 0.
  double squares(bool is_centred, double weight) const {
    return spread + (is_centred ? 0 : weight * mean.high * mean.high);
  }

  DoubleDouble mean;
  double spread = 0;
};

class StoredRows {
 public:
  // Whether the plan's columns are numbers as they stand, in one group.
  static bool suits(const Plan& plan);

  // Reads `count` rows, and refuses what `accumulate` would.
  StoredRows(const std::shared_ptr<const Plan>& plan, Source& source, Index count,
             const Schedule& schedule);

  const Plan& plan() const { return counts.plan(); }

  // Whether there are rows to fit, and every column's squares keep their digits.
  bool is_usable() const;

  // A dense column's values in the selected rows. They may be written to `scratch`.
  const double* column(Index dense_column, const Selection& selection, Buffer& scratch) const;

  // A dense column's nonzero values in the kept rows, if they are few and have little of the
  // weight.
  std::optional<std::span<const SparseColumns::Entry>> few_entries(Index dense_column) const;

  // Throws DataError if the rows are sparse, and would be too large with their zeros.
  void require_room_for_zeros() const;

  // Just what a pass over the source would have given.
  Sums sum(const Schedule& schedule, const PassOptions& options) const;

  Sums counts;  // has no sums, but all else that a pass learns
  WeightTotals totals;
  Selection kept;
  std::vector<ColumnSummary> summaries;  // of each dense column, in the kept rows

 private:
  void place_inputs(const Batch& batch);
  void append(const Part& part, const Batch& batch, Job& job);
  void select(TileBuilder& builder, Index rows, bool are_finite);
  const double* values_of(Index slot) const { return numbers_[places_[slot]]; }
  Index slot_of(Index dense_column) const { return plan().columns[dense_column - 1]; }

  Index capacity_;
  std::vector<Index> places_;    // of each input, among the numbers or the sparse columns
  std::vector<bool> is_sparse_;  // by input
  Panel numbers_;
  SparseColumns sparse_;
  LevelBuffer fold_input_;  // if the folds are an input of levels
};

}  // namespace gramfit
