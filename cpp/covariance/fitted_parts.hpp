// The pass of every robust covariance: the fitted rows again, a part and a group at a time. It
// reads them once, however many responses there are.
#pragma once

#include <functional>
#include <optional>
#include <span>

#include "design/sparse_design.hpp"
#include "design/tile_builder.hpp"
#include "estimate/solutions.hpp"

namespace gramfit {

// Each response's solutions.
using Fits = std::span<const Solutions* const>;

// A part's rows of one group that has a model, in their order.
struct GroupRows {
  Index group;
  std::int32_t code;  // of the group in the part
  const Solution& solution;
  Segment segment;
  const std::int32_t* cell;  // the codes of the factors, if the rows were sorted by those too
};

// A part of a sparse matrix, with its rows' weights and residuals. Rows of weight 0 are left out.
struct SparseFit {
  // Calls `visit(design column, value)` for the values stored in a row.
  template <typename Visit>
  void for_each_stored(Index row, Visit&& visit) const {
    const SparseBlock& block = rows.block;
    for (Index i = block.starts[row]; i < block.starts[row + 1]; ++i) {
      if (const Index column = design_columns[block.columns[i]]; column != none)
        visit(column, block.values[i]);
    }
  }

  const SparseDesign& rows;
  const Solution& solution;
  const std::vector<double>& weights;
  std::vector<double> residuals;
  std::vector<Index> design_columns;  // for each of the matrix's
};

// One part, as one response's covariance sees it.
struct FittedPart {
  Index response;
  Index rows;
  const Labels& labels;
  Job& job;
  bool by_cell;
  std::function<void(const std::function<void(const GroupRows&)>&)> for_each_group;
  std::optional<SparseFit> sparse;  // if the stored values can stand in for tiles
};

struct FittedPass {
  const Plan& plan;
  Fits fits;
  bool is_sparse = false;  // whether the rows are a matrix that is worth reading as a sparse one
  bool may_sort_by_cell = false;
  // If set, it sees each part first, and gives a Finish for each response that it could do.
  std::function<std::vector<Finish>(TileBuilder&, Index rows, Job&)> work_together = nullptr;
};

// `work` runs on any thread. What it returns runs in the order of the parts, and for different
// responses side by side. Gives the count of rows read.
Index read_fitted(const FittedPass& pass, Source& source, const Schedule& schedule,
                  const std::function<Finish(const FittedPart&)>& work);

}  // namespace gramfit
