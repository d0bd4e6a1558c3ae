#include "accumulate/size_check.hpp"

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "absorb/crossed_levels.hpp"
#include "columns/errors.hpp"
#include "columns/with_commas.hpp"
#include "design/stratum_numbers.hpp"

namespace gramfit {
namespace {

// Memory that is taken for each combination of some columns' labels.
struct Keyed {
  Index numbers() const { return levels.size() * numbers_each; }

  std::vector<Index> slots;  // of levels, or `none` for hashed folds
  Index numbers_each;
  CrossedLevels levels;
};

// What counts against one limit. Each count is the least that will be needed.
struct Budget {
  Index numbers() const {
    Index total = 0;
    for (const Keyed& each : uses) total += each.numbers();
    return total;
  }

  std::string holder;
  Index most_numbers;
  std::string limit;  // as the manual gives it
  std::string advice;
  std::vector<Keyed> uses = {};
};

std::vector<Budget> budgets_at_risk(const Plan& plan, Index most_rows) {
  const auto use = [&](Budget& budget, std::vector<Index> slots, Index numbers_each) {
    if (plan.group != none) slots.insert(slots.begin(), plan.group);
    if (slots.empty() || most_rows <= budget.most_numbers / numbers_each) return;
    const Index count = std::ssize(slots);
    budget.uses.push_back({std::move(slots), numbers_each, CrossedLevels(count)});
  };
  constexpr Index in_sums = limits::sum_bytes / Index{sizeof(double)};
  const std::string gibibytes = std::to_string(limits::sum_bytes >> 30) + " GiB";

  Budget sums{"the sums", in_sums, gibibytes, "Use fewer columns, levels, groups or folds."};
  std::vector<Index> folds;
  if (plan.fold != none || plan.hashed_folds > 1) folds.push_back(plan.fold);
  use(sums, folds, plan.dense_shape.size());
  for (const CellSums& table : plan.tables) {
    std::vector<Index> slots = table.factors;
    slots.insert(slots.end(), folds.begin(), folds.end());
    use(sums, std::move(slots), table.shape.size());
  }

  Budget absorbed{"the absorbed levels", 2 * limits::absorbed_values,
                  std::to_string(16 * limits::absorbed_values / 1'000'000'000) + " GB",
                  "Use fewer columns, or absorb a factor that is among the terms."};
  for (const std::vector<Index>& slots : plan.absorbed) {
    use(absorbed, slots, 2 * round_up(plan.width(), row_quantum));
  }

  Budget scores{"the robust errors", in_sums, gibibytes,
                "Use fewer columns, or coarser clusters or times."};
  if (!plan.clusters.empty()) use(scores, plan.clusters, plan.width() - plan.response_count);

  std::vector<Budget> budgets{std::move(sums), std::move(absorbed), std::move(scores)};
  std::erase_if(budgets, [](const Budget& each) { return each.uses.empty(); });
  return budgets;
}

[[noreturn]] void refuse(const Plan& plan, const Budget& budget) {
  const Keyed& largest = *std::ranges::max_element(budget.uses, {}, &Keyed::numbers);
  std::string names;
  for (const Index slot : largest.slots) {
    names += names.empty() ? "" : " and ";
    names += slot == none ? "the fold" : quote(plan.level_slots[slot].name);
  }

  throw DataError(budget.holder + " would pass their limit of " + budget.limit + ", with " +
                  with_commas(plan.width() - 1) + " numeric columns and at least " +
                  with_commas(largest.levels.size()) +
                  (largest.slots.size() == 1 ? " values of " : " combinations of ") + names + ". " +
                  budget.advice);
}

class KeyCounter {
 public:
  explicit KeyCounter(const Plan& plan) : plan_(plan) {
    for (Index fold = 0; fold < plan.hashed_folds; ++fold) folds_.push_back({fold, {}});
  }

  void add(Keyed& keyed, const Tile& tile, const Labels& labels, Index first_row) const {
    std::vector<const LabelList*> lists;
    std::vector<LevelCodes> codes;
    for (const Index slot : keyed.slots) {
      lists.push_back(slot == none ? &folds_ : &labels[slot]);
      LevelCodes& kept = codes.emplace_back();
      for (Index row = 0; row < tile.rows; ++row) {
        if (!tile.keeps(row)) continue;
        kept.push_back(slot == none ? hashed_fold(plan_, first_row + row) : tile.codes[slot][row]);
      }
    }
    keyed.levels.add_each(lists, codes);
  }

 private:
  const Plan& plan_;
  LabelList folds_;
};

// A sparse matrix has scores only where it has values.
bool is_sparse(const Batch& batch) {
  return std::ranges::any_of(batch.columns, [](const Column& column) {
    const auto* numbers = std::get_if<NumberColumn>(&column);
    return numbers != nullptr && numbers->sparse != nullptr;
  });
}

struct WithinLimits : std::exception {};

}  // namespace

void count_ahead(const Plan& plan, Source& source, const Extent& extent, const Poll& poll,
                 const TileCount& count) {
  double bytes_read = 0;
  const auto read = [&](const Part& part, const Batch& batch, Job& job) -> Finish {
    if (!plan.clusters.empty() && is_sparse(batch)) throw WithinLimits();
    TileBuilder builder(plan, part, batch, job, plan.drop_missing);
    Segment{builder, 0, batch.rows}.for_each_tile([&](const Tile& tile, Index /*start*/) {
      job.check();
      bytes_read += static_cast<double>(part.bytes() * tile.rows) / static_cast<double>(batch.rows);
      if (!count(tile, builder.labels(), bytes_read / static_cast<double>(extent.bytes)))
        throw WithinLimits();
    });
    return {};
  };
  try {
    run_pass(source, tile_rows, {1, poll, {}}, read);
  } catch (const WithinLimits&) {
    return;
  }
}

void check_size(const Plan& plan, Source& source, const Extent& extent, const Poll& poll) {
  std::vector<Budget> budgets = budgets_at_risk(plan, extent.most_rows);
  if (budgets.empty()) return;
  plan.refuse_more_columns(limits::dense_columns);
  const KeyCounter counter(plan);
  Index first_row = extent.first_row;
  const auto count = [&](const Tile& tile, const Labels& labels, double share_read) {
    for (Budget& budget : budgets) {
      for (Keyed& each : budget.uses) counter.add(each, tile, labels, first_row);
      if (budget.numbers() > budget.most_numbers) refuse(plan, budget);
    }
    first_row += tile.rows;
    // Until a row is kept, the forecast is for one key.
    std::erase_if(budgets, [&](const Budget& each) {
      const Index numbers = std::max(each.numbers(), each.uses[0].numbers_each);
      return static_cast<double>(numbers) <= share_read * static_cast<double>(each.most_numbers);
    });
    return !budgets.empty();
  };
  count_ahead(plan, source, extent, poll, count);
}

}  // namespace gramfit
