#pragma once

#include <cstdint>
#include <vector>

#include "design/tile_builder.hpp"
#include "solve/layout.hpp"

namespace gramfit::rolling {

// A part's rows of the design. One that cannot be used is all zeros.
struct DesignRows {
  Buffer values;                     // with a vector's room after the last row
  std::vector<std::int32_t> groups;  // 0 without groups, and −1 for a row that is in no window
  Labels labels;
  std::vector<Index> missing_by_input;  // empty if no value is missing
  std::vector<double> resolution;       // of each slope; see TileBuilder
};

// A factor that leaves out its baseline. In a window that lacks the baseline, the first level that
// it has takes that place, as in a fit of those rows alone. If it is required, there is no fit.
struct Contrast {
  Index factor;
  bool requires_baseline;
  std::vector<Index> ranks;                // by the model's code
  Index first_indicator;                   // the column of the level of rank 0
  std::vector<std::vector<Index>> slopes;  // by rank, those that belong to the level
};

// A row is its weight and then its columns: the slopes, the response, and an indicator for each
// level of each contrast. If the plan keeps low parts, those of the same numbers follow.
class WindowDesign {
 public:
  static constexpr Index most_coefficients = 200;

  // The plan and the layout must outlive it. `requires_baseline` is by factor.
  WindowDesign(const Plan& plan, const Layout& layout, const std::vector<bool>& requires_baseline);

  DesignRows read(const Part& part, const Batch& batch, Job& job) const;

  const Plan& plan() const { return plan_; }
  bool intercept() const { return layout_.intercept; }
  Index slopes() const { return layout_.width - (intercept() ? 1 : 0); }
  Index width() const { return slopes() + 1; }  // the columns that have products
  Index columns() const { return columns_; }
  Index stride() const { return (1 + columns_) * (plan_.keeps_low ? 2 : 1); }
  const std::vector<Contrast>& contrasts() const { return contrasts_; }

  // For each window: the coefficients, their standard errors, R², sigma and n.
  Index result_count() const { return (2 * layout_.width) + 3; }

 private:
  class PartReader;

  void add_contrast(const TermColumns& term, std::size_t position, bool requires_baseline);
  Index slope_at(Index design_column) const { return design_column - (intercept() ? 1 : 0); }

  const Plan& plan_;
  const Layout& layout_;
  Index columns_;
  std::vector<Contrast> contrasts_;
};

}  // namespace gramfit::rolling
