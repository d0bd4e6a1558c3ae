#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "estimate/flat_fits.hpp"
#include "estimate/solutions.hpp"

namespace gramfit {

// Gives each row the fit of its group, to the same bits as a `Predictor`, without sorting the rows.
class FlatPredictor {
 public:
  // The solutions must have flat fits. `labels` are those of a part's groups.
  FlatPredictor(const Solutions& solutions, const Plan& plan, const LabelList& labels, Job& job);

  // Writes the fits with their offset, or NaN. Returns the tile with just the rows that are kept
  // but have no flat fit, or null if there are none.
  const Tile* run(const Tile& tile, double* out);

 private:
  const FlatFits& fits_;
  Index group_slot_;
  std::vector<std::int32_t> groups_;  // by the part's code
  std::vector<Values> columns_;
  std::array<double, tile_rows> is_left_{};
  Tile left_;
};

}  // namespace gramfit
