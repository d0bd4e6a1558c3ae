// With Z the columns and D the indicators of the absorbed levels, one group's DᵀWZ and DᵀWD. They
// take memory for the levels and their pairs, and none for the rows.
//
// All are in double-double, since a regressor may lose most of its digits to the effects. They are
// linear in Z, so they need no shift.
#pragma once

#include <memory>

#include "absorb/crossed_levels.hpp"
#include "absorb/pair_table.hpp"
#include "accumulate/sums.hpp"
#include "run/scheduler.hpp"

namespace gramfit {

// Of one absorbed factor.
struct LevelSums {
  void resize(Index levels, const AbsorbedShape& shape) {
    sums.resize(2 * shape.padded_width * levels);
    tallies.resize(shape.tally_count * levels);
  }

  Buffer sums;  // for each level, the high parts of Σ w·x for each dense column, then the low
  LongList<std::uint64_t> tallies;
};

template <typename Number>
BasicRow<Number> level_row(Number* sums, Index level, Index padded_width) {
  Number* high = sums + (2 * level * padded_width);
  return {high, high + padded_width};
}

// The sums of one group's rows in one part, under codes of their own.
struct PartLevels {
  std::int32_t group = 0;
  std::vector<std::vector<LevelCodes>> codes;  // by factor, level slot and level: the part's code
  std::vector<LevelSums> sums;
  UnsortedRows rows;
};

using PairTables = std::vector<std::shared_ptr<const PairTable>>;

class AbsorbedSums {
 public:
  explicit AbsorbedSums(const Plan& plan);

  void add(PartLevels&& part, const Labels& labels, Job& job);
  void merge(const AbsorbedSums& other);

  // Throws DataError if the levels or pairs are past their limits.
  void refuse_excess(const Plan& plan) const;

  // For each pairing, with all the rows sorted in.
  PairTables sorted_pairs(const Schedule& schedule) const;

  std::vector<Index> sizes() const;  // of each factor
  ConstDoubleDoubleRow sums_of(Index factor, Index level) const {
    return level_row(sums[factor].sums.data(), level, shape.padded_width);
  }
  Index rows_of(Index factor, Index level) const {
    return shape.tally_count == 0
               ? static_cast<Index>(*sums_of(factor, level).high)
               : static_cast<Index>(sums[factor].tallies[level * shape.tally_count]);
  }

  AbsorbedShape shape;
  std::vector<CrossedLevels> levels;  // of each factor
  std::vector<LevelSums> sums;        // of each absorbed factor
  PairTables tables;                  // null until rows are first sorted

 private:
  void add_sums(Index factor, const LevelSums& added, const LevelCodes& codes);
  void keep(UnsortedRows&& rows, const Schedule& schedule);
  Index pair_count() const;

  std::vector<std::shared_ptr<const UnsortedRows>> unsorted_;
  Index unsorted_count_ = 0;
};

// A group's part of `sums.absorbed`, which is copied first if it is shared.
AbsorbedSums& absorbed_for_change(Sums& sums, Index group);

// Those of the rows whose moments `sums.total` gave. Null unless the sums hold absorbed effects.
std::shared_ptr<const AbsorbedSums> absorbed_of(const Sums& sums, const Moments& moments);

// Adds the other's absorbed sums, whose groups `recoders` translate.
void merge_absorbed(Sums& sums, const Sums& other, Sums::Recoders& recoders);

// Throws DataError if so many numbers for each of so many levels are past the limit.
void refuse_level_values(Index levels, Index columns);

}  // namespace gramfit
