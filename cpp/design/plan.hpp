// The core's copy of a term plan. python/gramfit/plan/plan.py explains slots and dense columns.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "columns/levels.hpp"
#include "design/operation.hpp"
#include "kernels/double_double_matrix.hpp"

namespace gramfit {

inline constexpr Index none = -1;

namespace limits {
inline constexpr Index dense_columns = 10'000;
inline constexpr Index stored_columns = 200'000;  // of rows that are kept in place of their sums
inline constexpr Index design_columns = 10'000;   // besides those of the largest factor
inline constexpr Index levels = 200'000;
inline constexpr Index groups = 2'000'000;
inline constexpr Index folds = 1'000;
inline constexpr Index factor_sets = 50'000;
inline constexpr Index sum_bytes = Index{4} << 30;
inline constexpr Index absorbed_pairs = 500'000'000;
inline constexpr Index absorbed_values = 500'000'000;  // the levels times the columns
}  // namespace limits

struct Input {
  std::string name;
  bool is_level = false;
};

struct Step {
  std::string text;
  std::vector<Index> arguments;
  Index width = 1;
  Operation operation;  // empty for a step that reads levels
  // With an operation, these name its results 0, 1, ... as levels. Without one, a row gets the
  // answer for its label among these, or else the last answer.
  LevelTable labels;
  std::vector<double> answers;  // empty for a step that joins its arguments' levels
  Index first_slot = 0;
};

// A slot whose values are used as levels.
struct LevelSlot {
  Index slot;
  std::string name;
};

struct Term {
  std::vector<Index> factors;
  std::vector<Index> columns;
};

// The sums kept for each cell of a set of factors: the cross-products of the first
// `shape.height()` of `columns` with all of them. `columns[0]` is the constant.
struct CellSums {
  std::vector<Index> factors;  // ascending
  std::vector<Index> columns;
  Trapezoid shape;
  bool has_every_column;  // in order
};

struct Plan {
  // Checks the fields that are given, which may come from a damaged file, and derives the rest.
  void complete(const std::vector<Term>& terms);

  // Throws DataError if there are more dense columns than this.
  void refuse_more_columns(Index limit) const;

  // Whether it has codes in place of numbers: an input of levels, or several that a step has
  // joined.
  bool is_level_input(Index slot) const {
    return slot == joined || (slot < std::ssize(inputs) && inputs[slot].is_level);
  }
  Index width() const { return std::ssize(columns) + 1; }  // dense columns, with the constant
  bool stratified() const { return group != none || fold != none || hashed_folds > 1; }

  std::vector<Input> inputs;
  std::vector<Step> steps;  // once complete, only those that are needed
  std::vector<Index> columns;
  std::vector<std::string> column_names;
  Index response_count = 0;  // the last of the columns
  Index factor_count = 0;

  // For each absorbed factor, the positions in `level_slots` of the columns that it crosses. They
  // directly follow the factors.
  std::vector<std::vector<Index>> absorbed;

  std::vector<LevelSlot> level_slots;                // the factors, then any of the next three
  Index group = none, fold = none;                   // positions in `level_slots`
  std::vector<Index> clusters;                       // likewise; for HAC errors, the time
  Index offset = none, weight = none, where = none;  // slots
  bool frequency_weights = false;
  Index hashed_folds = 1;
  std::uint64_t seed = 0;
  bool drop_missing = true;

  Index slot_count = 0;
  Index joined = none;     // the slot of the one step that may join levels
  bool keeps_low = false;  // whether any step does
  std::vector<Index> inputs_used;
  Trapezoid dense_shape;  // many responses have no products with each other
  std::vector<CellSums> tables;
  std::vector<Term> factor_terms;  // only if there are absorbed effects
};

}  // namespace gramfit
