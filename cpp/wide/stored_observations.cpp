#include "wide/stored_observations.hpp"

#include <algorithm>
#include <cmath>

#include "algebra/product.hpp"
#include "algebra/rows.hpp"
#include "run/ranges.hpp"

namespace gramfit {

void require_stored(const StoredRows& stored, const Layout& layout) {
  const auto is_stored = [&](Index column) { return column > 0 && column < stored.plan().width(); };
  if (!std::ranges::all_of(layout.plain.dense_columns, is_stored)) {
    throw DataError("the model's columns do not suit its rows");
  }
}

StoredObservations::StoredObservations(const StoredRows& stored, const Layout& layout)
    : stored_(stored), layout_(layout) {
  require_stored(stored, layout);
}

ReducedRows StoredObservations::reduce(const Schedule& schedule) const {
  return reduce(stored_.kept, schedule);
}

std::pair<ReducedRows, ReducedRows> StoredObservations::split(Index fold,
                                                              const Schedule& schedule) const {
  const Selection& all = stored_.kept;
  Selection part;
  Selection rest;
  for (Index i = 0; i < all.size(); ++i) {
    (all.folds[i] == fold ? part : rest).add(all.rows[i], all.weights[i], all.folds[i]);
  }
  return {reduce(part, schedule), reduce(rest, schedule)};
}

ReducedRows StoredObservations::reduce(const Selection& selection, const Schedule& schedule) const {
  stored_.require_room_for_zeros();
  const Index slopes = layout_.plain.slope_count();
  ReducedRows result(plan(), layout_, {selection.size(), selection.weight});
  result.x_mean.resize(slopes);
  result.y_mean.resize(layout_.plain.size() - slopes);
  result.x = reduce(0, result.x_mean, selection, schedule);
  result.y = transposed(reduce(slopes, result.y_mean, selection, schedule).as_rows());
  result.least_sse.resize(result.y.columns);
  return result;
}

// Centred columns are orthogonal to √w. The reflection that takes √w to the last row therefore
// leaves zeros there, and that row is dropped.
Columns StoredObservations::reduce(Index first, std::vector<DoubleDouble>& means,
                                   const Selection& selection, const Schedule& schedule) const {
  const Index count = selection.size();
  Buffer roots = selection.weights;
  for (double& value : roots) value = std::sqrt(value);
  const double reflection = -1 / (std::sqrt(selection.weight) + roots.back());
  Columns result(count, std::ssize(means));
  run_ranges(result.columns, schedule, [&](Index from, Index to) {
    Buffer selected;
    Buffer scratch;
    for (Index j = from; j < to; ++j) {
      const Index column = layout_.plain.dense_columns[first + j];
      const double* values = stored_.column(column, selection, selected);
      if (layout_.intercept) {
        means[j] = &selection == &stored_.kept ? stored_.summaries[column].mean
                                               : ColumnSummary(values, selection, scratch).mean;
      }
      const DoubleDouble mean = means[j];
      double* out = result[j];
      for (Index i = 0; i < count; ++i) out[i] = roots[i] * (values[i] - mean.high - mean.low);
      if (layout_.intercept) add_multiple(out, reflection * out[count - 1], roots.data(), count);
    }
  });
  if (layout_.intercept) --result.rows;
  return result;
}

}  // namespace gramfit
