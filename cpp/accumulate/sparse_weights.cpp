#include "accumulate/sparse_weights.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>

namespace gramfit {
namespace {

enum class Fault : std::uint8_t { absent, infinite, missing };

bool are_finite(const double* values, Index count) {
  Index faulty = 0;
  for (Index i = 0; i < count; ++i) faulty += std::isfinite(values[i]) ? 0 : 1;
  return faulty == 0;
}

// Calls `visit(input, row, value)` for the values of the plan's inputs that are not finite.
template <typename Visit>
void for_each_fault(const SparseDesign& design, Visit&& visit) {
  const SparseBlock& block = design.block;
  std::vector<Index> input_of(block.width, none);
  std::vector<double> values(block.rows());
  for (const Index input : design.plan.inputs_used) {
    if (const auto* levels = std::get_if<LevelColumn>(design.inputs[input])) {
      for (Index row = 0; row < block.rows(); ++row) {
        if (levels->codes[row] < 0) visit(input, row, NAN);
      }
      continue;
    }
    const NumberColumn& column = design.numbers(input);
    if (column.sparse == &block && input_of[column.sparse_column] == none) {
      input_of[column.sparse_column] = input;
      continue;
    }
    read_numbers(column, 0, block.rows(), values.data());
    for (Index row = 0; row < block.rows(); ++row) {
      if (!std::isfinite(values[row])) visit(input, row, values[row]);
    }
  }
  if (are_finite(block.values, block.stored())) return;
  for (Index row = 0; row < block.rows(); ++row) {
    for (Index i = block.starts[row]; i < block.starts[row + 1]; ++i) {
      const Index input = input_of[block.columns[i]];
      if (input != none && !std::isfinite(block.values[i])) visit(input, row, block.values[i]);
    }
  }
}

}  // namespace

SparseWeights::SparseWeights(const SparseDesign& design, TileBuilder& builder) {
  const Plan& plan = design.plan;
  const Index rows = design.block.rows();
  weights.resize(round_up(rows, row_padding));
  std::fill_n(weights.data(), rows, 1);
  if (plan.weight != none) read_numbers(design.numbers(plan.weight), 0, rows, weights.data());
  omissions.filtered = std::count(weights.data(), weights.data() + rows, 0.0);

  std::vector<Fault> faults(rows);
  for_each_fault(design, [&](Index input, Index row, double value) {
    if (weights[row] == 0) return;
    faults[row] = std::max(faults[row], std::isnan(value) ? Fault::missing : Fault::infinite);
    omissions.dropped_by_input.resize(plan.inputs.size());
    omissions.dropped_by_input[input] += std::isnan(value) ? 1 : 0;
  });
  for (Index row = 0; row < rows; ++row) {
    if (faults[row] == Fault::missing && plan.drop_missing) {
      weights[row] = 0;
      ++omissions.dropped;
      const std::int32_t group = plan.group == none ? -1 : design.codes(plan.group)[row];
      if (group >= 0) omissions.dropped_groups.push_back(group);
    } else if (faults[row] != Fault::absent || weights[row] < 0) {
      builder.read(row, 1);
    }
  }
}

}  // namespace gramfit
