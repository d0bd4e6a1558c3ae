#include "accumulate/table_sums.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <set>
#include <utility>

namespace gramfit {
namespace {

// The most joint cells of a run of factors. Tables of weights alone are mostly of two factors, and
// so join two runs.
constexpr double most_cells_with_numbers = 256;
constexpr double most_cells_with_weights = 32;

// Totalling a joint cell costs as much as adding a few rows.
constexpr double least_rows_in_cell = 8;

// Cuts the factors into runs that have few joint cells, and gives each factor's run.
std::vector<Index> runs_of_factors(const std::vector<double>& levels, double most) {
  std::vector<Index> runs;
  Index run = 0;
  double cells = 1;
  for (const double count : levels) {
    cells *= count;
    if (cells > most) {
      cells = count;
      ++run;
    }
    runs.push_back(run);
  }
  return runs;
}

}  // namespace

TableSums::TableSums(Moments& moments, const Labels* labels, Index rows, Index tile_length,
                     Work& work)
    : moments_(moments), labels_(labels), rows_(rows), work_(work) {
  if (labels != nullptr && rows >= tile_rows) pairs_.emplace(moments.plan(), rows, tile_length);
}

void TableSums::join(const std::vector<Index>& tables) {
  const Plan& plan = moments_.plan();
  std::vector<double> levels(plan.factor_count);
  for (Index f = 0; f < plan.factor_count; ++f) {
    levels[f] = static_cast<double>(std::max<Index>(2, std::ssize((*labels_)[f])));
  }
  const std::array runs{runs_of_factors(levels, most_cells_with_weights),
                        runs_of_factors(levels, most_cells_with_numbers)};
  std::map<std::pair<bool, std::set<Index>>, std::vector<Index>> by_runs;
  for (const Index t : tables) {
    const CellSums& table = plan.tables[t];
    const bool has_numbers = table.shape.width() > 1;
    std::set<Index> own;
    for (const Index f : table.factors) own.insert(runs[has_numbers ? 1 : 0][f]);
    if (table.shape.height() == 1) by_runs[{has_numbers, std::move(own)}].push_back(t);
  }
  is_joint_.resize(plan.tables.size());
  for (auto& [key, joined] : by_runs) {
    double cells = 1;
    for (const Index f : factors_of(plan, joined)) cells *= levels[f];
    if (least_rows_in_cell * cells > static_cast<double>(rows_)) continue;
    for (const Index t : joined) is_joint_[t] = true;
    joint_.emplace_back(plan, std::move(joined), rows_);
  }
}

void TableSums::add(const Tile& tile, const ExactGram& kernel) {
  if (pairs_) {
    const std::vector<Index>& tables = pairs_->add(tile);
    if (uncounted_ == none) join(tables);
    if (std::exchange(uncounted_, std::ssize(tables)) != std::ssize(tables)) {
      others_ = tables;
      std::erase_if(others_, [this](Index t) { return is_joint_[t]; });
    }
    for (CellTotals& cells : joint_) cells.add_exactly(tile, kernel);
    if (others_.empty()) return;
  }
  work_.rows.clear();
  work_.rows.append(tile);
  moments_.add_to_cells(work_.rows, work_.workspace, pairs_ ? &others_ : nullptr);
}

void TableSums::finish() {
  if (pairs_) pairs_->add_to(moments_);
  for (const CellTotals& cells : joint_) cells.add_to_tables(moments_);
}

}  // namespace gramfit
