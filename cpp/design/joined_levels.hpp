#pragma once

#include <span>

#include "columns/levels.hpp"

namespace gramfit {

// A level for each combination of the columns' levels, missing where one of them is. Its label is
// theirs, with ", " between them and a backslash before each comma and backslash within them.
void join_levels(std::span<const LevelColumn> columns, Index rows, LevelBuffer& joined);

}  // namespace gramfit
