// Fits, residuals and variances of a sparse matrix's rows, at the cost of their stored values.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "predict/evaluate.hpp"

namespace gramfit {

struct RowRange {
  Index first;
  Index end;
};

// Fills the arrays as `Evaluation::run` does, and gives the rows that must still be read as tiles:
// those with a value that is not finite, and those that may break a dependence among the fitted
// columns. Nothing if the request or the batch is of another kind.
std::optional<std::vector<RowRange>> evaluate_sparse(const Evaluation& request, const Batch& batch,
                                                     std::span<double* const> arrays);

}  // namespace gramfit
