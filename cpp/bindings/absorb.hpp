// The absorbed part of `SumsArrays`.
#pragma once

#include "accumulate/sums.hpp"
#include "bindings/bindings.hpp"

namespace gramfit {

py::list absorbed_to_arrays(const Sums& sums);

// For sums that have all else. Throws DataError unless the arrays suit them.
void absorbed_from_arrays(Sums& sums, const py::list& groups);

}  // namespace gramfit
