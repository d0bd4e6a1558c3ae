#include "design/plan.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "columns/errors.hpp"
#include "columns/with_commas.hpp"

namespace gramfit {
namespace {

// No fit needs the product of two responses. With fewer, leaving those out would save little.
constexpr Index least_responses_apart = 16;

void require(bool condition) {
  if (!condition) throw DataError("the term plan is not consistent");
}

void require_within(Index value, Index end) { require(value >= 0 && value < end); }

void number_slots(Plan& plan) {
  plan.slot_count = std::ssize(plan.inputs);
  for (Step& step : plan.steps) {
    const bool tests_level = !step.operation.apply;
    const bool joins = tests_level && step.answers.empty();
    require(step.width > 0 && step.width <= limits::dense_columns);
    require(!tests_level ||
            (step.width == 1 && (joins ? step.arguments.size() > 1 && plan.joined == none
                                       : step.arguments.size() == 1)));
    for (const Index slot : step.arguments) {
      require_within(slot, plan.slot_count);
      require(plan.is_level_input(slot) == tests_level);
    }
    step.first_slot = plan.slot_count;
    if (joins) plan.joined = step.first_slot;
    plan.slot_count += step.width;
  }
  require(plan.slot_count <= std::ssize(plan.inputs) + (20 * limits::dense_columns));
}

void keep_what_is_needed(Plan& plan) {
  std::vector<bool> needed(plan.slot_count);
  const auto need_number = [&](Index slot) {
    require_within(slot, plan.slot_count);
    require(!plan.is_level_input(slot));
    needed[slot] = true;
  };
  std::ranges::for_each(plan.columns, need_number);
  for (const Index slot : {plan.offset, plan.weight, plan.where}) {
    if (slot != none) need_number(slot);
  }
  for (const LevelSlot& level : plan.level_slots) {
    require_within(level.slot, plan.slot_count);
    needed[level.slot] = true;
  }
  const auto unused = [&](const Step& step) {
    const auto first = needed.begin() + step.first_slot;
    return std::find(first, first + step.width, true) == first + step.width;
  };
  for (Index i = std::ssize(plan.steps) - 1; i >= 0; --i) {
    if (unused(plan.steps[i])) continue;
    for (const Index slot : plan.steps[i].arguments) needed[slot] = true;
  }
  std::erase_if(plan.steps, unused);
  for (Index input = 0; input < std::ssize(plan.inputs); ++input) {
    if (needed[input]) plan.inputs_used.push_back(input);
  }
}

// Two terms meet in the cells of all their factors together.
std::vector<CellSums> design_tables(const Plan& plan, const std::vector<Term>& terms) {
  using Set = std::set<Index>;
  std::map<Set, Set> columns_by_factors;
  for (Index column = 0; column < plan.width(); ++column) columns_by_factors[{}].insert(column);
  for (const Term& term : terms) {
    for (const Index factor : term.factors) require_within(factor, plan.factor_count);
    // A plan for prediction has lost its responses, but terms never use those.
    for (const Index column : term.columns) require_within(column, plan.width());
    columns_by_factors[Set(term.factors.begin(), term.factors.end())].insert(term.columns.begin(),
                                                                             term.columns.end());
  }
  std::map<Set, std::pair<Set, Set>> sides;
  for (auto first = columns_by_factors.begin(); first != columns_by_factors.end(); ++first) {
    for (auto second = first; second != columns_by_factors.end(); ++second) {
      Set factors = first->first;
      factors.insert(second->first.begin(), second->first.end());
      if (factors.empty()) continue;
      const bool first_is_smaller = first->second.size() <= second->second.size();
      const Set& smaller = (first_is_smaller ? first : second)->second;
      const Set& larger = (first_is_smaller ? second : first)->second;
      auto& [left, right] = sides[factors];
      left.insert(smaller.begin(), smaller.end());
      right.insert(larger.begin(), larger.end());
      if (std::ssize(sides) > limits::factor_sets) {
        throw DataError("the model crosses its " + std::to_string(plan.factor_count) +
                        " factors in more than " + std::to_string(limits::factor_sets) +
                        " ways, counting each pair of terms. Use fewer factors or interactions, or "
                        "give factors of few levels as boolean columns.");
      }
    }
  }
  std::vector<CellSums> tables;
  for (auto& [factors, both] : sides) {
    auto& [left, right] = both;
    left.insert(0);
    std::vector<Index> columns(left.begin(), left.end());
    std::ranges::set_difference(right, left, std::back_inserter(columns));
    const Trapezoid shape(std::ssize(left), std::ssize(columns));
    const bool whole = shape.width() == plan.width() && std::ranges::is_sorted(columns);
    tables.push_back({{factors.begin(), factors.end()}, std::move(columns), shape, whole});
  }
  return tables;
}

}  // namespace

void Plan::refuse_more_columns(Index limit) const {
  if (std::ssize(columns) <= limit) return;
  throw DataError("the model has " + with_commas(std::ssize(columns)) +
                  " numeric columns, counting responses, and the limit is " + with_commas(limit) +
                  ". A wider penalised fit of plain numbers can predict, but has no sums to save, "
                  "compare or add to.");
}

void Plan::complete(const std::vector<Term>& terms) {
  refuse_more_columns(factor_count == 0 ? limits::stored_columns : limits::dense_columns);
  require(hashed_folds >= 1 && hashed_folds <= limits::folds);
  column_names.resize(columns.size());
  number_slots(*this);
  keep_what_is_needed(*this);
  keeps_low = std::ranges::any_of(steps, [](const Step& step) { return step.operation.keeps_low; });
  require_within(response_count, width());
  const Index apart = response_count >= least_responses_apart ? response_count : 0;
  dense_shape = Trapezoid(width() - apart, width(), true);
  if (factor_count > 0) tables = design_tables(*this, terms);
  if (absorbed.empty()) return;
  require(fold == none && hashed_folds == 1);
  require(std::ranges::none_of(absorbed, [](const auto& slots) { return slots.empty(); }));
  for (const Term& term : terms) {
    require(factor_count > 0 || term.factors.empty());
    if (!term.factors.empty()) factor_terms.push_back(term);
  }
}

}  // namespace gramfit
