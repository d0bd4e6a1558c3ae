// Dropping labels from a column of codes. A negative code is missing.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "columns/batch.hpp"

namespace gramfit {

// The codes that occur, in ascending order. Throws DataError if one has no label.
std::vector<std::int32_t> codes_in_use(std::span<const std::int32_t> codes, Index labels);

// Replaces each code by its position in `kept`, or by -1 if it is not there.
void recode(std::span<const std::int32_t> codes, Index labels, std::span<const std::int32_t> kept,
            std::int32_t* out);

// How often each code occurs.
std::vector<Index> count_codes(std::span<const std::int32_t> codes, Index labels);

}  // namespace gramfit
