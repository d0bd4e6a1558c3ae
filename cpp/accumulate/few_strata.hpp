// With few groups, folds or cells, each stratum has a fast kernel of its own, and a bin of rows
// that waits for it. The rows then come from memory once, as they do in a plain fit.
#pragma once

#include <optional>
#include <vector>

#include "accumulate/summer.hpp"
#include "design/strata.hpp"

namespace gramfit {

struct StratumSums {
  std::int32_t group;
  std::int32_t fold;
  Moments moments;
};

// A part's rows, and how they are to be sorted.
struct Sorting {
  const Plan& plan;
  TileBuilder& builder;
  Index rows;
  StratumNumbers& numbers;
  bool by_cell;
  RowMemory& memory;
};

// Gives nothing if the strata are too many or too small for this.
std::optional<std::vector<StratumSums>> sum_few_strata(const Sorting& part, Summer& summer,
                                                       Job& job);

}  // namespace gramfit
