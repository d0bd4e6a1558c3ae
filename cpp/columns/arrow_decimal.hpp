// Arrow's decimals: signed integers of 4 to 32 bytes, to be divided by 10 to the power `scale`.
#pragma once

#include <cstddef>
#include <span>

#include "columns/arrow_column.hpp"

namespace gramfit {

struct DecimalType {
  Index width;  // in bytes
  int scale;
};

// What a missing row becomes is arbitrary.
void decimals_to_doubles(const ArrowColumn& column, Index first, Index count, DecimalType type,
                         double* out);

// Each value with all its digits, as in 12.50.
LevelBuffer spell_decimals(const ArrowColumn& column, Index first, Index count, DecimalType type);

}  // namespace gramfit
