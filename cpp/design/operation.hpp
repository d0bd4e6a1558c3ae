// The steps of a term plan: arithmetic, functions and bases, applied to a tile's columns.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "columns/batch.hpp"

namespace gramfit {

// One column of a tile. `low`, where it is not null, holds what rounding took from `high`.
// Both are aligned to 64 bytes and may be read and written up to the next multiple of 8 rows.
struct Values {
  double* high = nullptr;
  double* low = nullptr;
};

// Fills `results` from `arguments`. It runs on many threads at once, and also on rows that will
// be dropped, so it never throws because of a value: missing in gives NaN out.
using Apply = std::function<void(std::span<const Values> arguments, std::span<const Values> results,
                                 Index rows)>;

struct Operation {
  Apply apply;
  // Whether `apply` fills each result's `low` when that is not null. If not, it is always null.
  bool keeps_low = false;
};

// Throws DataError for an unknown name, or for counts or parameters that do not suit it:
// they may come from a damaged file.
Operation make_operation(const std::string& name, Index argument_count, Index width,
                         const std::vector<double>& parameters);

bool has_operation(const std::string& name);

}  // namespace gramfit
