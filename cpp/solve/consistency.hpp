#pragma once

#include "columns/errors.hpp"

namespace gramfit {

// Terms, columns and sums may come from a damaged file.
inline void require_consistent(bool condition) {
  if (!condition) throw DataError("the model's terms do not suit its sums");
}

}  // namespace gramfit
