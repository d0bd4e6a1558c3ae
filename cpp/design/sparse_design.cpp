#include "design/sparse_design.hpp"

#include <algorithm>

namespace gramfit {

std::optional<SparseDesign> SparseDesign::find(const Plan& plan, const Batch& batch) {
  const auto is_input = [&](const LevelSlot& level) { return plan.is_level_input(level.slot); };
  if (!plan.steps.empty() || plan.factor_count > 0 ||
      !std::ranges::all_of(plan.level_slots, is_input) || plan.where != none ||
      plan.offset != none) {
    return std::nullopt;
  }
  const auto block_of = [](const Column& column) {
    const auto* numbers = std::get_if<NumberColumn>(&column);
    return numbers == nullptr ? nullptr : numbers->sparse;
  };
  const auto first = std::ranges::find_if(
      batch.columns, [&](const Column& column) { return block_of(column) != nullptr; });
  if (first == batch.columns.end()) return std::nullopt;
  const SparseBlock& block = *block_of(*first);
  SparseDesign design{plan, block, {}, std::vector<Index>(block.width), {}};
  design.inputs.resize(plan.inputs.size());
  for (std::size_t i = 0; i < plan.inputs_used.size(); ++i) {
    design.inputs[plan.inputs_used[i]] = &batch.columns[i];
  }
  for (Index j = 1; j < plan.width(); ++j) {
    const NumberColumn& column = design.column(j);
    if (column.sparse == &block && design.dense_columns[column.sparse_column] == 0) {
      design.dense_columns[column.sparse_column] = j;
    } else {
      design.others.push_back(j);
    }
  }
  return design;
}

}  // namespace gramfit
