#pragma once

#include "ridge/ridge.hpp"
#include "wide/stored_rows.hpp"

namespace gramfit {

// What `Ridge::solve` gives for the sums of these rows, but with no factorization.
//
// The system of the rows cannot serve a penalty of 0, nor columns whose sizes differ by more than
// about 1e10. The rows are then summed if the limit allows, and else decomposed.
std::vector<Solution> solve_wide(const StoredRows& stored,
                                 const std::shared_ptr<const Layout>& layout,
                                 const RidgeOptions& options, std::span<const Index> responses,
                                 const Schedule& schedule);

}  // namespace gramfit
