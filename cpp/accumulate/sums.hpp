#pragma once

#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "accumulate/moments.hpp"
#include "design/tile_builder.hpp"

namespace gramfit {

class AbsorbedSums;

// Everything that a pass learns of the rows: their sums by group and fold, with the labels behind
// the codes, and counts of what was left out.
class Sums {
 public:
  explicit Sums(std::shared_ptr<const Plan> plan);

  const Plan& plan() const { return *plan_; }
  const std::shared_ptr<const Plan>& shared_plan() const { return plan_; }

  // Codes from elsewhere, turned into this state's.
  struct Recoders {
    std::vector<Recoder> factors;
    std::optional<Recoder> group;
    std::optional<Recoder> fold;  // absent for hashed folds, whose codes never differ
  };
  Recoders recoders_for(const Labels& labels);

  // The position of the stratum whose group and fold `recoders` translate. A new one starts empty,
  // and must be given rows.
  Index find(std::int32_t group, std::int32_t fold, Recoders& recoders);

  void add(Index stratum, const Moments& moments, Recoders& recoders, Workspace& workspace);
  void add(std::int32_t group, std::int32_t fold, Moments&& moments, Recoders& recoders,
           Workspace& workspace);  // of this plan
  void add(const Omissions& omitted, Recoders& recoders);

  // Lets `change` add to the cells of these distinct strata, within the limit on memory.
  template <typename Change>
  void change_strata(std::span<const Index> positions, Change&& change) {
    const auto bytes = [&] {
      Index total = 0;
      if (plan_->tables.empty()) return total;
      for (const Index position : positions) total += strata_[position].bytes();
      return total;
    };
    bytes_ -= bytes();
    change();
    bytes_ += bytes();
    refuse_excess();
  }

  // Leaves this state as it was if it throws DataError.
  void merge(const Sums& other);

  // What a pass over one group's rows alone would give.
  Sums only_group(Index group) const;

  // One fold, and all the others, with this state's codes.
  std::pair<Sums, Sums> split_fold(Index fold) const;

  // The sums of one group or, for `none`, of all rows. They are kept in `merged` if need be.
  const Moments& total(Index group, std::optional<Moments>& merged) const;
  WeightTotals totals() const;
  std::vector<WeightTotals> group_totals() const;  // empty without groups

  Moments& stratum(Index position) { return strata_[position]; }
  const std::vector<Moments>& strata() const { return strata_; }
  const std::int32_t* group_and_fold(Index stratum) const { return keys_.key(stratum); }

  std::vector<LevelTable> levels;  // of each factor
  LevelTable groups;
  LevelTable folds;
  Index rows_read = 0;
  Index rows_filtered = 0;
  Index rows_dropped = 0;
  std::vector<Index> dropped_by_input;
  std::vector<Index> dropped_by_group;  // may end early
  std::vector<double> resolution;       // of each dense column; see TileBuilder
  Index threads = 1;                    // that summing could use, and so may solving

  // By group, and null for one without rows. Empty without absorbed effects, and in second passes.
  std::vector<std::shared_ptr<AbsorbedSums>> absorbed;

 private:
  Labels labels() const;
  void merge_in_place(const Sums& other);
  Index position_of(std::int32_t group, std::int32_t fold, Recoders& recoders);
  void append(Moments&& moments);
  void refuse_excess() const;
  template <typename Visit>
  void for_each_fold(Index group, Visit&& visit) const;
  void count_drops(std::int32_t group, Index count);

  std::shared_ptr<const Plan> plan_;
  KeyTable<std::int32_t, 2> keys_;
  std::vector<Moments> strata_;
  Index bytes_ = 0;
};

}  // namespace gramfit
