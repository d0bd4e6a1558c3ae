#pragma once

#include <functional>
#include <memory>

#include "accumulate/method.hpp"
#include "accumulate/sums.hpp"
#include "run/scheduler.hpp"

namespace gramfit {

// Gives a reader that stands in for that of a segment, whose rows belong to the labelled group.
using Rewrite = std::function<std::unique_ptr<TileReader>(const Segment&, const Labels&,
                                                          const std::string& group)>;

struct PassOptions {
  Index first_row = 0;  // numbers the rows, for hashed folds
  Method method = Method::automatic;
  Rewrite rewrite;
};

// Slopes in cells need the cross-products of each cell, which a kernel gives if the rows are
// sorted.
bool is_worth_sorting_by_cell(const Plan& plan, TileBuilder& builder, Index rows);

// Enough rows in a part that checking and merging their sums costs little beside making them.
Index least_rows_for(const Plan& plan);

// The label of a stratum's group, which is empty if the plan has no groups.
std::string group_label(const Plan& plan, const Labels& labels, std::int32_t group);

Sums accumulate(const std::shared_ptr<const Plan>& plan, Source& source, const Schedule& schedule,
                const PassOptions& options);

}  // namespace gramfit
