#include "design/stratum_numbers.hpp"

#include <algorithm>
#include <array>

namespace gramfit {
namespace {

bool has_folds(const Plan& plan) { return plan.fold != none || plan.hashed_folds > 1; }

std::vector<Index> slots_of_strata(const Plan& plan, bool by_cell) {
  std::vector<Index> slots;
  if (plan.group != none) slots.push_back(plan.group);
  if (has_folds(plan)) slots.push_back(plan.fold);
  for (Index f = 0; by_cell && f < plan.factor_count; ++f) slots.push_back(f);
  return slots;
}

}  // namespace

std::int32_t hashed_fold(const Plan& plan, Index row_number) {
  const std::uint64_t hash =
      mix_bits(mix_bits(plan.seed) + (static_cast<std::uint64_t>(row_number + 1) * golden_ratio));
  return static_cast<std::int32_t>(((hash >> 32U) * plan.hashed_folds) >> 32U);
}

StratumNumbers::StratumNumbers(const Plan& plan, Index rows, Index first_row_number, bool by_cell)
    : plan_(&plan),
      first_row_number_(first_row_number),
      slots_(slots_of_strata(plan, by_cell)),
      keys_(std::ssize(slots_), rows) {}

double StratumNumbers::bound(const Labels& labels) const {
  double product = 1;
  for (const Index slot : slots_) {
    product *= static_cast<double>(slot == none ? plan_->hashed_folds : std::ssize(labels[slot]));
  }
  return product;
}

// A lone code is its own number.
void StratumNumbers::number(std::span<const std::int32_t* const> codes, const double* weight,
                            Index first, Index rows, std::int32_t* numbers) {
  std::array<std::int32_t, tile_rows> hashed;
  for (Index row = 0; plan_->hashed_folds > 1 && row < rows; ++row) {
    hashed[row] = hashed_fold(*plan_, first_row_number_ + first + row);
  }
  codes_.clear();
  for (const Index slot : slots_) codes_.push_back(slot == none ? hashed.data() : codes[slot]);
  if (slots_.size() == 1) {
    std::copy_n(codes_[0], rows, numbers);
  } else {
    keys_.number(codes_, weight, rows, numbers);
  }
}

std::int32_t StratumNumbers::code(std::int32_t number, Index position) const {
  return slots_.size() == 1 ? number : keys_.key(number)[position];
}

std::int32_t StratumNumbers::group(std::int32_t number) const {
  return plan_->group == none ? 0 : code(number, 0);
}

std::int32_t StratumNumbers::fold(std::int32_t number) const {
  return has_folds(*plan_) ? code(number, plan_->group == none ? 0 : 1) : 0;
}

std::vector<std::int32_t> StratumNumbers::cell(std::int32_t number) const {
  std::vector<std::int32_t> codes;
  for (Index i = std::ssize(slots_) - plan_->factor_count; i < std::ssize(slots_); ++i) {
    codes.push_back(code(number, i));
  }
  return codes;
}

}  // namespace gramfit
