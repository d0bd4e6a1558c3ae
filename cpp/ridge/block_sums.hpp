// The terms that hold one factor, such as g, x:g and g:h, give each of its levels a few columns of
// its own, which are 0 in the rows of all other levels. The cross-products are then blocks along a
// diagonal, with a border of the shared columns, and take time and memory linear in the levels.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "accumulate/moments.hpp"
#include "algebra/dense.hpp"
#include "solve/layout.hpp"

namespace gramfit {

// Where each slope of a layout with an intercept lies. The border starts with the intercept, and
// ends with one response.
struct BlockLayout {
  BlockLayout(const Arrangement& plain, Index factor);

  Index level_count() const { return std::ssize(starts) - 1; }
  Index own_count() const { return starts.back(); }

  const Arrangement& arrangement;
  std::vector<Index> levels;  // of each slope, or `none` for a shared one
  std::vector<Index> places;  // of each slope, in its level's block or in the border
  std::vector<Index> starts;  // of each level's own columns among them all, and then their end
  Index block = 0;            // room for any level's own columns
  Index border = 1;
};

// The blocks of the factor with which fits at so many penalties are quickest, unless they would
// take more multiply-adds than `budget`.
std::optional<BlockLayout> quickest_blocks(const Arrangement& plain, Index factor_count,
                                           double penalties, double budget);

// Rows that give every fit the same squared error as some summed ones. A row has the entries of one
// level's block, and then those of the border. The last rows have only the border's.
struct LevelRows {
  Index first_shared() const { return starts.back(); }

  Matrix rows;
  std::vector<Index> starts;  // of each level's rows, and then their end
};

// The cross-products of some rows with one response, measured from an origin.
class BlockSums {
 public:
  BlockSums(const BlockLayout& blocks, const Moments& moments, const std::vector<double>& origin,
            Index response);

  // With each slope's column divided by its entry in `divisors`.
  LevelRows reduce(const std::vector<double>& divisors, const Schedule& schedule) &&;

  // The intercept, as measured from the origin, and the slopes, with these penalties. Empty if they
  // leave some column redundant.
  std::vector<DoubleDouble> solve(std::span<const double> penalty, const Schedule& schedule) &&;

  // Of each slope, and then the response: its sum of squares about its mean, and `standard_scale`.
  std::vector<double> squares;
  std::vector<double> scales;

 private:
  struct Pivot {
    Index level;
    Index row;
    DoubleDouble inverse;
  };

  void add(Index left, Index right, DoubleDouble sum);
  void measure(const Moments& moments, const std::vector<double>& origin, Index position);
  void eliminate(Index level, std::vector<Pivot>& pivots);
  std::vector<Pivot> eliminate_levels(const Schedule& schedule);

  const BlockLayout& blocks_;
  DoubleDoubleMatrix own_;  // a row for each level's own column
  DoubleDoubleSymmetric shared_;
  std::vector<double> own_norms_;  // what rounding errors are relative to
  std::vector<double> shared_norms_;
};

}  // namespace gramfit
