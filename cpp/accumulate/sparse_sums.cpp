#include "accumulate/sparse_sums.hpp"

#include <algorithm>
#include <utility>

#include "accumulate/sparse_products.hpp"
#include "accumulate/sparse_weights.hpp"

namespace gramfit {
namespace {

// With fewer columns for each stored value of a row, or for each stratum, which takes a sweep over
// the rows, the dense kernels are quicker.
constexpr Index least_columns_each = 8;

// Each row's group times the count of folds, plus its fold. It means nothing if the row is dropped.
std::vector<Index> number_strata(const SparseDesign& design, Index folds, Index first_row_number) {
  const Plan& plan = design.plan;
  const std::int32_t* groups = plan.group == none ? nullptr : design.codes(plan.group);
  const std::int32_t* given_folds = plan.fold == none ? nullptr : design.codes(plan.fold);
  std::vector<Index> numbers(design.block.rows());
  for (Index row = 0; row < std::ssize(numbers); ++row) {
    numbers[row] =
        given_folds != nullptr ? given_folds[row] : hashed_fold(plan, first_row_number + row);
    if (groups != nullptr) numbers[row] += groups[row] * folds;
  }
  return numbers;
}

}  // namespace

std::optional<std::vector<StratumSums>> sum_sparse(const Plan& plan, const Batch& batch,
                                                   TileBuilder& builder, Index first_row_number,
                                                   Job& job) {
  const std::optional<SparseDesign> design = SparseDesign::find(plan, batch);
  if (!design) return std::nullopt;
  const Labels& labels = builder.labels();
  const Index folds = plan.fold == none ? plan.hashed_folds : std::ssize(labels[plan.fold]);
  const Index count = folds * (plan.group == none ? 1 : std::ssize(labels[plan.group]));
  const Index stored = design->block.stored();
  if (least_columns_each * std::max(stored, count * batch.rows) > plan.width() * batch.rows ||
      !std::in_range<std::uint32_t>(stored)) {
    return std::nullopt;
  }
  SparseWeights rows(*design, builder);
  std::vector<double> weights = rows.weights;
  std::vector<Index> numbers;
  if (count > 1) numbers = number_strata(*design, folds, first_row_number);
  std::vector<StratumSums> result;
  for (Index number = 0; number < count; ++number) {
    for (std::size_t row = 0; row < numbers.size(); ++row) {
      weights[row] = numbers[row] == number ? rows.weights[row] : 0;
    }
    WeightTotals totals;
    for (Index first = 0; first < batch.rows; first += tile_rows) {
      totals.add(&weights[first], std::min(tile_rows, batch.rows - first));
    }
    if (totals.rows == 0) continue;
    Moments moments(plan);
    moments.totals = totals;
    if (!add_sparse_products(*design, weights, moments, job)) return std::nullopt;
    moments.centred_weight = moments.weight();
    result.push_back({static_cast<std::int32_t>(number / folds),
                      static_cast<std::int32_t>(number % folds), std::move(moments)});
  }
  builder.omissions() = std::move(rows.omissions);
  return result;
}

}  // namespace gramfit
