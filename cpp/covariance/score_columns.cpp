#include "covariance/score_columns.hpp"

#include <algorithm>

#include "run/ranges.hpp"
#include "solve/working_rows.hpp"

namespace gramfit {
namespace {

// Up to this condition, the rounding of sums in double stays under `Sandwich::noise`.
constexpr double most_condition_in_double = 100;

}  // namespace

ScoreFormat choose_format(const Solutions& solutions, Index most_dense_levels, bool is_sparse,
                          const Schedule& schedule) {
  struct Needs {
    Index width = 0;
    Index levels = 0;
    Index numbers = 0;  // that are dense, with the intercept
    bool is_exact = false;
  };
  std::vector<Needs> all(solutions.size());
  run_ranges(solutions.size(), schedule, [&](Index first, Index last) {
    for (Index group = first; group < last; ++group) {
      const Solution* solution = solutions.find(group);
      if (solution == nullptr) continue;
      const Design& design = *solution->as_least_squares().design;
      const std::vector<Index>& numbers = design.arrangement->numbers().positions;
      const auto is_dense = [&](Index slope) { return !is_sparse || design.origin[slope] != 0; };
      const Index intercept = design.layout->intercept ? 1 : 0;
      all[group] = {design.layout->width, design.layout->width - intercept - std::ssize(numbers),
                    intercept + std::ranges::count_if(numbers, is_dense),
                    design.condition() > most_condition_in_double};
    }
  });
  ScoreFormat format{.dense = 1, .has_dense_numbers = !is_sparse};
  format.has_dense_factors =
      std::ranges::all_of(all, [&](const Needs& each) { return each.levels <= most_dense_levels; });
  for (const auto& [width, levels, numbers, is_exact] : all) {
    format.dense = std::max(format.dense, numbers + (format.has_dense_factors ? levels : 0));
    format.is_exact = format.is_exact || is_exact;
    if (is_sparse || !format.has_dense_factors)
      format.sparse = std::max(format.sparse, round_up(width, row_quantum));
  }
  return format;
}

ScoreColumns::ScoreColumns(const Design& columns_design, const ScoreFormat& format)
    : design(columns_design), places(design.layout->width, format.has_dense_factors ? 0 : none) {
  const Arrangement& arrangement = *design.arrangement;
  if (design.layout->intercept) places[0] = 0;
  numbers.reserve(arrangement.numbers().positions.size());
  for (const Index slope : arrangement.numbers().positions) {
    const Number& number = numbers.emplace_back(Number{
        arrangement.slope_columns[slope], arrangement.dense_columns[slope], design.origin[slope]});
    places[number.column] = format.has_dense_numbers || number.origin != 0 ? 0 : none;
  }
  dense.reserve(format.dense);
  for (Index column = 0; column < std::ssize(places); ++column) {
    if (places[column] == none) continue;
    places[column] = std::ssize(dense);
    dense.push_back(column);
  }
  if (std::ssize(dense) > format.dense) refuse_changed_rows();
}

SparseRow ScoreColumns::to_design(const ScoreRows& rows, Index row, double factor) const {
  SparseRow cells;
  for (const ScoreRows::Cell& cell : rows.cells_of(row)) cells.push_back({cell.column, cell.value});
  return to_design(std::move(cells), [&](Index j) { return rows.at(row, j); }, factor);
}

// The constant is found as `Design::centre` finds it, so that the origins cancel exactly there.
void ScoreColumns::from_zero(SparseRow& row, double factor) const {
  DoubleDouble constant;
  for (const auto& [column, value] : row) {
    const Index place = design.arrangement->places[column];
    const bool is_level = place < 0 && design.arrangement->is_indicator(~place);
    if (design.layout->intercept ? column == 0 : is_level) constant = constant + value;
  }
  const std::span dense_entries = std::span(row).last(dense.size());
  for (const Number& number : numbers) {
    if (number.origin == 0) continue;
    DoubleDouble& value = dense_entries[places[number.column]].value;
    value = value + loose_product(constant, {number.origin});
  }
  std::erase_if(row, [](const Entry& entry) { return entry.value.high == 0; });
  for (Entry& entry : row) entry.value = entry.value * DoubleDouble{factor};
}

}  // namespace gramfit
