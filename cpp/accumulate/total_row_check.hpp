#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "accumulate/moments.hpp"
#include "accumulate/total_row.hpp"
#include "run/scheduler.hpp"

namespace gramfit {

// Throws DataError if a pass takes in a row of totals: the first row of a table or one of its last,
// holding the sums of that table or of all the tables so far. Rows that the plan leaves out count
// towards those sums, and are never refused.
//
// The sums mostly come from the moments. If the pass starts with many rows that lie in memory,
// those are summed only once some row stands out.
class TotalRowCheck {
 public:
  explicit TotalRowCheck(const Plan& plan);

  // Runs on any thread. `moments` are null unless they are of all the part's rows, unweighted.
  std::vector<double> sum_columns(const Batch& batch, Job& job, const Moments* moments) const;

  // Takes the parts in their order, each with the result of `sum_columns`.
  void add(const Part& part, const Batch& batch, Job& job, const std::vector<double>& sums);
  void finish() { end_table(); }

 private:
  // Up to `capacity` consecutive rows, a column at a time.
  struct Window {
    static constexpr Index capacity = 32;
    double at(Index row, Index column) const { return values[(column * capacity) + row]; }

    std::vector<double> values;
    Index rows = 0;
  };

  struct FirstRow {
    CandidateRow row;
    std::string place;
  };

  // The rows from `start` on.
  struct Table {
    Index start = 0;
    std::vector<double> sums_before;  // empty if `start` is 0
    std::optional<FirstRow> first;    // if it stands out
  };

  void append(Window& window, const Batch& batch, Index first, Index count) const;
  template <typename Test>
  std::optional<CandidateRow> candidate(const Window& window, Index row, Index step,
                                        Index neighbours, Index rows, Test may_be_sum) const;
  void examine_first_row(const Part& part, const Batch& batch, Job& job);
  void examine_last_rows(const Part& part, const Batch& batch, Job& job);
  bool is_fitted(const Part& part, const Batch& batch, Job& job, Index row) const;
  double sum(const Table& table, Index column);
  void end_table();

  const Plan& plan_;
  std::vector<Index> positions_;  // of the columns of numbers in a batch
  std::vector<bool> is_float32_;
  Index rows_ = 0;
  std::vector<double> sums_;  // without the rows in memory
  std::shared_ptr<const Batch> in_memory_;
  Index rows_in_memory_ = 0;
  std::vector<std::optional<double>> sums_in_memory_;
  Table all_;
  Table current_;
  Window last_rows_;
  std::string refused_place_;  // of a total that is among the last rows so far
  Index rows_after_refused_ = 0;
};

}  // namespace gramfit
