// A term such as a:b, without its margins, has an indicator for every cell. Those share no row and
// make the constant, so they can be the solver's levels.
#pragma once

#include <memory>

#include "accumulate/moments.hpp"
#include "solve/design.hpp"

namespace gramfit {

// Null unless a term has many cells with rows. Its redundant columns stay slopes: those of the
// empty cells and, beside an intercept, that of the last other cell, which is the baseline.
std::shared_ptr<const Arrangement> arrange_by_cell(const Layout& layout, const Moments& moments);

// Whether a design so arranged drops the columns that their order would: none before the cells.
bool cells_stand(const Design& design);

}  // namespace gramfit
