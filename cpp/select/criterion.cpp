#include "select/criterion.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <memory>
#include <numeric>
#include <set>

#include "design/memory_limit.hpp"
#include "solve/solution.hpp"
#include "validation/observations.hpp"

namespace gramfit::selection {
namespace {

// The reduced rows as columns, and then an entry for the gap between the two sets of means, and
// one for the part of the response that no column reaches.
Matrix held_out_columns(const ReducedRows& held_out, const ReducedRows& training) {
  const Index rows = held_out.x.rows;
  const Index response = held_out.x.columns;
  const double root = std::sqrt(held_out.weight);
  Matrix result(response + 1, rows + 2);
  for (Index j = 0; j < response; ++j) {
    std::copy_n(held_out.x[j], rows, result[j]);
    result[j][rows] = root * (held_out.x_mean[j] - training.x_mean[j]).high;
  }
  for (Index i = 0; i < rows; ++i) result[response][i] = held_out.y[i][0];
  result[response][rows] = root * (held_out.y_mean[0] - training.y_mean[0]).high;
  result[response][rows + 1] = std::sqrt(held_out.least_sse[0]);
  return result;
}

std::vector<ColumnScale> scales_of(const Sums& sums, const Layout& layout,
                                   const Schedule& schedule) {
  const std::vector<double> errors =
      solve(sums, none, std::make_shared<const Layout>(layout), {}, schedule)[0]
          .design->unit_errors(schedule);
  std::vector<ColumnScale> scales(layout.plain.slope_count());
  for (Index j = 0; j < std::ssize(scales); ++j) {
    scales[j] = {sums.resolution[layout.plain.dense_columns[j]],
                 1 / errors[layout.plain.slope_columns[j]]};
  }
  return scales;
}

}  // namespace

Criterion::Criterion(const Sums& sums, const Layout& model,
                     const std::vector<Candidate>& candidates, Index response,
                     std::optional<double> penalty, const Schedule& schedule) {
  std::vector<Index> widths;
  const Layout layout = layout_for_subsets(model, candidates, response, widths);
  const std::vector<ColumnScale> scales = scales_of(sums, layout, schedule);
  const ReducedRows rows = SummedObservations(sums, layout).reduce(schedule);
  all_terms_ = Triangle(rows, widths, scales);
  least_sse_ = std::max(16 * rounding_noise * rounding_noise * rows.sst(0),
                        std::numeric_limits<double>::min());
  inflation_.assign(layout.width + 1, 1);
  for (Index rank = 0; penalty && rank <= layout.width; ++rank) {
    const double share = static_cast<double>(rank) / rows.observations;
    inflation_[rank] = share < 1 ? std::exp(*penalty * share) : INFINITY;
  }
  if (!penalty) add_folds(sums, layout, widths, scales, schedule);
}

void Criterion::add_folds(const Sums& sums, const Layout& layout, std::span<const Index> widths,
                          std::span<const ColumnScale> scales, const Schedule& schedule) {
  const SummedObservations observations(sums, layout);
  const std::vector<Index> with_repeats = observations.folds();
  const std::set<Index> codes(with_repeats.begin(), with_repeats.end());
  if (codes.size() < 2) {
    throw DataError(
        "the criterion 'cv' needs rows in two folds or more: give folds=10, say, to the "
        "Accumulator or to the first fit.");
  }
  refuse_excess_memory(2 * std::ssize(codes) * layout.width * layout.width,
                       {{std::ssize(codes), "folds"}, {layout.width, "coefficients"}});
  for (const Index code : codes) {
    if (schedule.poll) schedule.poll();
    const auto [held_out, training] = observations.split(code, schedule);
    folds_.push_back({{training, widths, scales}, held_out_columns(held_out, training)});
  }
}

double Criterion::score(std::span<const Index> terms, SubsetFit fit) {
  if (folds_.empty()) return bound(fit);
  // Which columns are redundant in a fold depends on their order.
  terms_.assign(terms.begin(), terms.end());
  std::ranges::sort(terms_);
  double sse = 0;
  for (const Fold& fold : folds_) sse += held_out_sse(fold);
  return std::max(sse, least_sse_);
}

double Criterion::held_out_sse(const Fold& fold) {
  subset_.assign(fold.training, 0, terms_);
  subset_.solve(slopes_);
  const Matrix& columns = fold.held_out;
  residuals_.assign(columns[columns.rows - 1], columns[columns.rows]);
  const double* slope = slopes_.data();
  for (const Index term : terms_) {
    for (Index j = 0; j < all_terms_.width(term); ++j, ++slope) {
      const double* column = columns[all_terms_.first_column(term) + j];
      for (Index i = 0; i < columns.columns; ++i) residuals_[i] -= *slope * column[i];
    }
  }
  return std::inner_product(residuals_.begin(), residuals_.end(), residuals_.begin(), 0.0);
}

}  // namespace gramfit::selection
