#pragma once

#include <vector>

#include "kernels/double_double.hpp"

namespace gramfit {

struct Entry {
  Index column;
  DoubleDouble value;
};
using SparseRow = std::vector<Entry>;  // each column at most once
using SparseRows = std::vector<SparseRow>;

}  // namespace gramfit
