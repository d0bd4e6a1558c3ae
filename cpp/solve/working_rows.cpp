#include "solve/working_rows.hpp"

namespace gramfit {
namespace {

// Leaves the columns whose positions lie before `end`.
void truncate(TermColumns& block, Index end) {
  while (!block.positions.empty() && block.positions.back() >= end) {
    block.positions.pop_back();
    block.columns.pop_back();
  }
}

void append(TermColumns& block, std::span<const Index> dense_columns, Index first_position) {
  for (const Index column : dense_columns) {
    block.columns.push_back(column);
    block.positions.push_back(first_position++);
  }
}

void rearrange(Arrangement& arrangement, std::span<const Index> dense_columns) {
  const Index first = arrangement.slope_count() - std::ssize(dense_columns);
  std::vector<TermColumns>& blocks = arrangement.blocks;
  std::erase_if(blocks, [&](const TermColumns& block) {
    return !block.factors.empty() && block.positions.front() >= first;
  });
  truncate(blocks.front(), first);
  append(blocks.front(), dense_columns, first);
  std::ranges::copy(dense_columns, arrangement.dense_columns.begin() + first);
}

}  // namespace

const Solution& Solution::as_least_squares() const { return working ? working->solution : *this; }

Solution with_dense_terms(Solution solution, std::span<const Index> dense_columns) {
  const auto design = std::make_shared<Design>(*solution.design);
  const auto layout = std::make_shared<Layout>(*design->layout);
  const Index first = layout->width - std::ssize(dense_columns);
  std::erase_if(layout->terms, [&](const TermColumns& term) {
    return term.positions.empty() || term.positions.front() >= first;
  });
  append(layout->terms.emplace_back(), dense_columns, first);
  rearrange(layout->plain, dense_columns);
  if (design->arrangement == &design->layout->plain) {
    layout->absorbing.reset();
    design->arrangement = &layout->plain;
  } else {
    Arrangement& absorbing = layout->absorbing.emplace(*design->arrangement);
    rearrange(absorbing, dense_columns);
    design->arrangement = &absorbing;
  }
  design->layout = layout;
  solution.design = design;
  solution.working = nullptr;
  return solution;
}

}  // namespace gramfit
