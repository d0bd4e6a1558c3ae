// Which design columns a model has, and how the solver treats them.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "columns/levels.hpp"
#include "design/plan.hpp"

namespace gramfit {

// Dense columns, times the indicator of each cell of some factors. In a row, `columns[i]` goes to
// `positions[i]` plus the offset of the row's level of each factor.
struct TermColumns {
  // `none` for a baseline. `code_of(j)` gives the code of `factors[j]`.
  template <typename Code>
  Index offset(Code&& code_of) const {
    Index total = 0;
    for (std::size_t j = 0; j < factors.size(); ++j) {
      const Index step = level_offsets[j][code_of(j)];
      if (step < 0) return none;
      total += step;
    }
    return total;
  }

  // Calls `visit(dense column, position)` for each of its columns in each cell.
  template <typename Visit>
  void for_each_column(Visit&& visit, std::size_t factor = 0, Index start = 0) const {
    if (factor == factors.size()) {
      for (std::size_t i = 0; i < columns.size(); ++i) visit(columns[i], positions[i] + start);
      return;
    }
    for (const Index step : level_offsets[factor]) {
      if (step >= 0) for_each_column(visit, factor + 1, start + step);
    }
  }

  std::vector<Index> columns;
  std::vector<Index> positions;
  std::vector<Index> factors;
  std::vector<std::vector<Index>> level_offsets;
};

struct CodedTerm {
  Index width;
  TermColumns block;  // with positions among the term's own columns
};

// Fewer indicators are not worth eliminating as levels.
inline constexpr Index least_absorbed_columns = 50;

// The solver splits the design in two. The *levels* are indicators that share no row and together
// make the constant, so they are eliminated by centring: the intercept alone, or with a large
// factor or the cells of a:b. The *slopes* are all the other columns. The responses follow the
// slopes.
//
// A column that is 0 outside one level, as those of x:g are, may be *nested* in it. It then counts
// among the levels, where it follows that level's indicator, and the two are eliminated together.
struct Arrangement {
  Index level_count() const { return std::ssize(level_columns); }
  Index slope_count() const { return std::ssize(slope_columns); }
  Index size() const { return std::ssize(dense_columns); }  // slopes and responses
  const TermColumns& numbers() const { return blocks.front(); }
  Index block_start(Index level) const {
    return block_starts.empty() ? level : block_starts[level];
  }
  bool is_indicator(Index level) const { return block_start(level) == level; }
  Index level_at(Index offset) const { return cell_levels.empty() ? offset : cell_levels[offset]; }
  void find_places();

  // Once the levels are listed, takes the responses of `whole` and its slopes that have no owner.
  void take_slopes(const Arrangement& whole, std::span<const Index> owners,
                   const std::function<bool(const TermColumns&)>& is_nested);

  TermColumns levels;                // a row's offset in it goes to `level_at`
  std::vector<Index> cell_levels;    // if the levels are cells; `none` for an empty one
  Index baseline = none;             // the level whose effect is the intercept
  std::vector<Index> level_columns;  // each level's design column
  std::vector<TermColumns> blocks;   // first the slopes that have no factor, last the responses
  std::vector<Index> slope_columns;  // each slope's design column
  std::vector<Index> dense_columns;  // behind each slope and response
  std::vector<Index> places;         // each design column's slope, or the complement of its level

  // The terms that have nested columns or cells, with positions among the design columns. Their
  // other columns are slopes. These lists are empty if there are none.
  std::vector<TermColumns> nested_terms;
  std::vector<Index> level_dense_columns;  // behind each level
  std::vector<Index> block_starts;         // each level's indicator
  Index block_width = 1;                   // the most levels that share one
};

class Layout {
 public:
  // `absorbed` is the term whose factor must give the levels, or `none`. Without it the solver
  // chooses.
  Layout(bool has_intercept, const std::vector<CodedTerm>& coded_terms,
         const std::vector<Index>& responses, std::optional<Index> absorbed = {});

  // Throws DataError unless the dense columns and levels that the terms use are these.
  void check(const Plan& plan, const std::vector<LevelTable>& levels) const;

  bool intercept;
  Index width = 0;
  std::vector<TermColumns> terms;  // with positions among the design columns
  Arrangement plain;
  std::optional<Arrangement> absorbing;  // if there is a large factor
  bool must_absorb;
  std::shared_ptr<const std::vector<LevelTable>> labels;  // behind each factor's codes, if known

  // With instruments: the layout of the exogenous terms, the instruments and the endogenous terms,
  // in that order. The last `endogenous` design columns of both layouts are the same.
  std::shared_ptr<const Layout> instrumented;
  Index endogenous = 0;

 private:
  Arrangement arrange(const std::vector<CodedTerm>& coded, const std::vector<Index>& responses,
                      Index absorbed) const;
};

}  // namespace gramfit
