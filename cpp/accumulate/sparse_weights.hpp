#pragma once

#include <vector>

#include "design/sparse_design.hpp"
#include "design/tile_builder.hpp"

namespace gramfit {

// What tiles would make of each row, found from the stored values alone.
struct SparseWeights {
  // `builder` reads only a row that is to be refused, for the sake of its error.
  SparseWeights(const SparseDesign& design, TileBuilder& builder);

  std::vector<double> weights;  // 0 for a row that is left out, and up to the padding
  Omissions omissions;
};

}  // namespace gramfit
