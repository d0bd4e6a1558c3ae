#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "columns/levels.hpp"
#include "columns/source.hpp"
#include "design/plan.hpp"
#include "design/tile.hpp"
#include "run/scheduler.hpp"

namespace gramfit {

// The labels behind a part's codes, for each of the plan's level slots.
struct Labels {
  const LabelList& operator[](Index level_slot) const { return *lists[level_slot]; }

  std::vector<const LabelList*> lists;
  std::vector<std::shared_ptr<LevelBuffer>> computed;  // owns those that the batch does not
};

// The rows of a part that were left out.
struct Omissions {
  Index filtered = 0;
  Index dropped = 0;
  std::vector<Index> dropped_by_input;       // empty if none were dropped
  std::vector<std::int32_t> dropped_groups;  // the group of each dropped row that has one
};

// Runs a plan on one part. A row with a missing value is left out, or is an error if
// `drop_missing` is false. Infinities, negative weights and NaN made by a step are errors.
class TileBuilder final : public TileReader {
 public:
  TileBuilder(const Plan& plan, const Part& part, const Batch& batch, Job& job, bool drop_missing);

  const Tile& read(Index first, Index count) override;
  const DirectColumns* direct() const override { return direct_ ? &*direct_ : nullptr; }
  void share_fetching(Index first, Index count, Index own, Lines& lines) override;

  const Labels& labels() const { return labels_; }

  // The values of `where` in the tile at hand. Null if the plan has no condition.
  const double* condition() const {
    return plan_.where == none ? nullptr : slots_[plan_.where].high;
  }

  // Each row counts once, however often it is read, if first readings go forwards.
  Omissions& omissions() { return omissions_; }

  // The relative spacing of the values of a dense column's source type.
  double resolution(Index dense_column) const;

 private:
  void find_levels();
  const LevelColumn& levels(Index slot) const {
    return slot == plan_.joined ? joined_ : std::get<LevelColumn>(*inputs_[slot]);
  }
  void find_direct_columns();
  void assign_slots();
  void run_steps();
  bool find_faults(bool inputs_finite);
  void select_rows(bool any_faults);
  void drop_missing_rows();
  bool is_missing(Index input, Index row) const;
  [[noreturn]] void refuse(Index row) const;

  const Plan& plan_;
  const Part& part_;
  const Batch& batch_;
  Job& job_;
  bool drop_missing_;
  std::vector<const Column*> inputs_;  // null where unused
  LevelColumn joined_{};
  Gatherer numbers_;
  std::optional<DirectColumns> direct_;
  Panel storage_;
  std::vector<double> no_shift_;
  std::vector<Values> slots_;
  std::vector<std::vector<double>> level_tests_;  // for each step, the answer by code
  std::vector<Values> arguments_;
  double* weight_ = nullptr;
  double* faults_ = nullptr;   // NaN in a row that has a value that is not finite, else 0
  double* missing_ = nullptr;  // how many inputs such a row lacks
  Labels labels_;
  Omissions omissions_;
  Tile tile_;
  Index first_ = none;
  Index counted_ = 0;
  Index fetched_rows_ = tile_rows;
};

}  // namespace gramfit
