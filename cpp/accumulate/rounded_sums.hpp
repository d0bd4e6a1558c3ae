#pragma once

#include <optional>

#include "accumulate/cell_totals.hpp"
#include "accumulate/scaled_tiles.hpp"
#include "kernels/fast_gram.hpp"
#include "run/scheduler.hpp"

namespace gramfit {

// The fast kernel's sums of some rows, which are yet to be tested.
class RoundedSums {
 public:
  // `empty` has its shift. `rows` is about how many will be added.
  RoundedSums(Moments empty, bool has_cells, Index rows);

  void add(ScaledTiles& tiles, Index first, Index rows, Job& job);

  // Completes `moments`. False if the work was given up, because the cells were too many.
  bool finish();

  Moments moments;
  std::optional<CellTotals> cells;

 private:
  std::optional<FastGram> kernel_;  // none if the caller fills `moments`
  bool given_up_ = false;
};

}  // namespace gramfit
